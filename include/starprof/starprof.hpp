/*
 * Scope guards for C++11 and later. Each undoes its call when its scope is left, also by an exception. A
 * guard belongs to the thread that made it, throws nothing, and can be neither copied nor moved.
 *
 * With -DSTARPROF_DISABLE they do nothing, and the program needs no library.
 */
#ifndef STARPROF_HPP
#define STARPROF_HPP

#include <starprof.h>

#include <string>

namespace starprof
{
/* Files that differ in -DSTARPROF_DISABLE may share a program, so the two forms get different symbols. */
#if STARPROF_ENABLED
inline namespace enabled_
#else
inline namespace disabled_
#endif
{

/* A region: `starprof::region solve("solve");`. The name need not outlive the constructor. */
class region
{
  public:
    explicit region(const char *name) noexcept : region(starprof_handle(name))
    {
    }
    explicit region(const std::string &name) noexcept : region(name.c_str())
    {
    }
    /* For hot loops, with a handle from starprof_handle. */
    explicit region(int handle) noexcept : handle_(handle)
    {
        starprof_begin_handle(handle_);
    }
    region(const region &) = delete;
    region &operator=(const region &) = delete;
    ~region()
    {
        if (unit_)
            starprof_end_work_handle(handle_, amount_, unit_);
        else
            starprof_end_handle(handle_);
    }

    /* Adds to the work that is counted when the region ends. `unit` must last until then. */
    void add_work(double amount, const char *unit) noexcept
    {
        amount_ += amount;
        unit_ = unit;
    }

  private:
    int handle_;
    double amount_ = 0;
    const char *unit_ = nullptr;
};

/* An iteration: `starprof::iteration step(i);`. */
class iteration
{
  public:
    explicit iteration(unsigned long number) noexcept
    {
        starprof_iteration_push(number);
    }
    iteration(const iteration &) = delete;
    iteration &operator=(const iteration &) = delete;
    ~iteration()
    {
        starprof_iteration_pop();
    }
};

/* A window: `starprof::window measured;`. Windows do not nest: the first guard to go closes it. */
class window
{
  public:
    window() noexcept
    {
        starprof_start();
    }
    window(const window &) = delete;
    window &operator=(const window &) = delete;
    ~window()
    {
        starprof_stop();
    }
};

} // namespace enabled_ or disabled_
} // namespace starprof

/* A region from here to the end of the scope. Under -DSTARPROF_DISABLE `name` is not even evaluated. */
#if STARPROF_ENABLED
#define STARPROF_JOIN_(a, b) a##b
#define STARPROF_GUARD_(line) STARPROF_JOIN_(starprof_scope_, line)
#define STARPROF_SCOPE(name)                                                                                 \
    const ::starprof::region STARPROF_GUARD_(__LINE__)                                                       \
    {                                                                                                        \
        name                                                                                                 \
    }
#else
#define STARPROF_SCOPE(name) STARPROF_SKIP_(name)
#endif

#endif /* STARPROF_HPP */
