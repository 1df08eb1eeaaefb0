#include "burn.h"

static BURNER(hidden_in_plugin)

    void plugin_entry(long steps)
{
    hidden_in_plugin(steps);
}
