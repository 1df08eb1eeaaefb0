/* Makes the file "ready", and prints how often it gets the numbered signal before SIGRTMAX. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, atoi(argv[argc - 1]));
    sigaddset(&signals, SIGRTMAX);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    FILE *ready = fopen("ready", "w");
    if (!ready || fclose(ready))
        return 1;
    int count = 0;
    for (int number; (number = sigwaitinfo(&signals, NULL)) != SIGRTMAX;)
        count += number > 0;
    printf("%d\n", count);
    return 0;
}
