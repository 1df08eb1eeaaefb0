// The scope guards: windows, iterations and regions end with their scopes, also when an exception leaves one.
#include <starprof/starprof.hpp>
#include <starpu.h>

#include <cstdio>
#include <stdexcept>

namespace
{

void increment(void *buffers[], void * /* argument */)
{
    ++*reinterpret_cast<int *>(STARPU_VARIABLE_GET_PTR(buffers[0])); // NOLINT(performance-no-int-to-ptr)
}

void check(unsigned long step)
{
    STARPROF_SCOPE("check");
    if (step == 2)
        throw std::runtime_error("step 2 is rejected");
}

void solve(starpu_codelet &codelet, starpu_data_handle_t counter)
{
    starprof::window measured;
    starprof::region whole(std::string("solve"));
    for (unsigned long step = 0; step < 5; step++) {
        starprof::iteration labelled(step);
        try {
            STARPROF_SCOPE("step");
            check(step);
            if (starpu_task_insert(&codelet, STARPU_RW, counter, 0) == 0)
                whole.add_work(1, "steps");
        } catch (const std::runtime_error &error) {
            std::puts(error.what());
        }
    }
    starpu_task_wait_for_all();
}

} // namespace

int main()
{
    if (starpu_init(nullptr))
        return 1;
    starpu_codelet codelet;
    starpu_codelet_init(&codelet);
    codelet.name = "increment";
    codelet.cpu_funcs[0] = increment;
    codelet.nbuffers = 1;
    codelet.modes[0] = STARPU_RW;

    int count = 0;
    starpu_data_handle_t counter;
    starpu_variable_data_register(&counter, STARPU_MAIN_RAM, reinterpret_cast<uintptr_t>(&count),
                                  sizeof count);
    solve(codelet, counter);
    starpu_data_unregister(counter);
    starpu_shutdown();
    std::printf("count = %d\n", count);
}
