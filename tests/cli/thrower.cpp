// Additions before a throw, in a destructor that it runs, where it is caught, and afterwards.
#define FUNCTION extern "C" __attribute__((noinline, used))

static volatile int one = 1;

FUNCTION void add(int times)
{
    volatile double sum = 0;
    for (int i = times * one; i > 0; i--)
        sum = sum + 1;
}

FUNCTION void thrower()
{
    add(1);
    if (one)
        throw 1;
}

FUNCTION void middle()
{
    struct guard {
        __attribute__((always_inline)) ~guard()
        {
            add(10);
        }
    } const guard;
    thrower();
}

FUNCTION void catcher()
{
    try {
        middle();
    } catch (int) {
        add(100);
    }
}

int main()
{
    for (int i = 0; i < 3 * one; i++)
        catcher();
    add(1000);
}
