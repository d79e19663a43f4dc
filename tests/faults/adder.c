/* Adds a thousand times, executes itself, and does so again. */
#include <unistd.h>

int main(int argc, char **argv)
{
    volatile double sum = 0;
    for (int i = 0; i < 1000; i++)
        sum += 1;
    return argc > 1 ? 0 : execl(argv[0], argv[0], "again", NULL) != 0;
}
