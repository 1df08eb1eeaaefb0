#include "probe/starpu/policy.h"

#include "probe/starpu/data.h"
#include "probe/starpu/tasks.h"

#include <pthread.h>

/* StarPU's own limit is a build option, 10 by default. */
enum {
    MOST_CONTEXTS = 256
};

static struct context {
    atomic_bool is_chained;
    void (*at_end)(void);
    struct starpu_sched_policy next;
} contexts[MOST_CONTEXTS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
atomic_bool sp_policy_is_missing;

/* A program may make a context from the policy of another, hooks and all, and we first hear of it here. */
static const struct starpu_sched_policy *next_of(unsigned context)
{
    if (__builtin_expect(!atomic_load_explicit(&contexts[context].is_chained, memory_order_acquire), 0))
        sp_policy_chain(context, NULL);
    return &contexts[context].next;
}

static void submit_hook(struct starpu_task *task)
{
    const struct starpu_sched_policy *next = next_of(task->sched_ctx);
    if (sp_starpu_is_measured())
        sp_task_submitted(task);
    if (next->submit_hook)
        next->submit_hook(task);
}

static int push_task(struct starpu_task *task)
{
    if (sp_starpu_is_measured())
        sp_task_ready(task);
    return next_of(task->sched_ctx)->push_task(task);
}

/* StarPU tells each context of a worker in turn, so a context that hears of an address again hears of a new
 * push. */
static bool is_first_notice(const struct starpu_task *task, int worker, unsigned context)
{
    static SP_THREAD_LOCAL struct {
        const struct starpu_task *task;
        int worker;
        uint64_t told;
    } last;
    uint64_t bit = UINT64_C(1) << context % 64;
    bool is_first = task != last.task || worker != last.worker || last.told & bit;
    last.task = task;
    last.worker = worker;
    last.told = is_first ? bit : last.told | bit;
    return is_first;
}

static void push_task_notify(struct starpu_task *task, int worker, int model_worker, unsigned context)
{
    const struct starpu_sched_policy *next = next_of(context);
    if (sp_starpu_is_measured() && is_first_notice(task, worker, context))
        sp_task_pinned(task);
    if (next->push_task_notify)
        next->push_task_notify(task, worker, model_worker, context);
}

static struct starpu_task *pop_task(unsigned context)
{
    const struct starpu_sched_policy *next = next_of(context);
    struct sp_round *round = sp_starpu_is_measured() ? sp_this_round() : NULL;
    if (round)
        sp_round_looks(round);
    struct starpu_task *task = next->pop_task ? next->pop_task(context) : NULL;
    if (round && task) {
        sp_task_taken(round, task);
    } else if (round) {
        sp_round_finds_nothing(round);
        sp_data_poll(true);
    }
    return task;
}

static void pre_exec_hook(struct starpu_task *task, unsigned context)
{
    const struct starpu_sched_policy *next = next_of(context);
    if (next->pre_exec_hook)
        next->pre_exec_hook(task, context);
    if (sp_starpu_is_measured())
        sp_task_starts(task);
}

static void post_exec_hook(struct starpu_task *task, unsigned context)
{
    if (sp_starpu_is_measured())
        sp_task_ends(task);
    const struct starpu_sched_policy *next = next_of(context);
    if (next->post_exec_hook)
        next->post_exec_hook(task, context);
}

static void deinit_sched(unsigned context)
{
    const struct starpu_sched_policy *next = next_of(context);
    if (contexts[context].at_end)
        contexts[context].at_end();
    if (next->deinit_sched)
        next->deinit_sched(context);
    contexts[context].is_chained = false;
}

/* The policy as it was before our hooks. */
static struct starpu_sched_policy original_of(const struct starpu_sched_policy *policy)
{
    for (const struct context *other = contexts;
         policy->pop_task == pop_task && other < contexts + MOST_CONTEXTS; other++)
        if (other->next.init_sched == policy->init_sched && other->next.policy_name == policy->policy_name)
            return other->next;
    return *policy;
}

/* The workers are reading the policy all the while. */
#define CHAIN(hook) __atomic_store_n(&policy->hook, hook, __ATOMIC_RELEASE)

void sp_policy_chain(unsigned context, void (*at_end)(void))
{
    struct starpu_sched_policy *policy =
        context < MOST_CONTEXTS ? sp_real.sched_ctx_get_sched_policy(context) : NULL;
    if (!policy) {
        sp_policy_is_missing = true;
        return;
    }
    pthread_mutex_lock(&lock);
    if (!contexts[context].is_chained) {
        contexts[context].next = original_of(policy);
        contexts[context].at_end = at_end;
        contexts[context].is_chained = true;
        CHAIN(deinit_sched);
        CHAIN(pop_task);
        CHAIN(post_exec_hook);
        CHAIN(pre_exec_hook);
        CHAIN(push_task_notify);
        CHAIN(submit_hook);
        CHAIN(push_task);
    }
    pthread_mutex_unlock(&lock);
}
