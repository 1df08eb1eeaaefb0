/* What the environment asks for. */
#ifndef SP_PROBE_SESSION_SETTINGS_H
#define SP_PROBE_SESSION_SETTINGS_H

#include <stdbool.h>

enum sp_mode {
    SP_MODE_OFF,
    SP_MODE_STATS,
    SP_MODE_TRACE
};

struct sp_settings {
    enum sp_mode mode;
    bool silenced; /* STARPROF_MODE=off: not even a word about FxT */
    bool autostart;
    bool follows_runtime_calls; /* the program's starts and stops of StarPU's profiling mark windows */
    bool per_rank;
    unsigned sections;
};

/* Written only while starprof is off. */
extern struct sp_settings sp_settings;

void sp_settings_read(void);

/* Whether the variables switch starprof on, without reading them into sp_settings. */
bool sp_settings_switch_on(void);
enum sp_mode sp_settings_wanted_mode(void);

/* A variable of StarPU's, read as StarPU does. */
int sp_starpu_number(const char *variable, int fallback);

#endif
