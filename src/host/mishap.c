#include "host/mishap.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include <papi.h>

#include "host/error.h"
#include "host/tls.h"

static FAST_THREAD_LOCAL unsigned mishaps;
static FAST_THREAD_LOCAL bool lacked_memory;

void mishap_note(int error)
{
    if (error != EMFILE && error != ENFILE && error != ENOMEM)
        return;
    mishaps++;
    lacked_memory = error == ENOMEM;
}

unsigned mishap_mark(void)
{
    return mishaps;
}

bool mishap_since(unsigned mark)
{
    return mishaps != mark;
}

int mishap_check(unsigned mark, int status)
{
    if (!mishap_since(mark))
        return status;
    return lacked_memory ? fail_memory() : fail_descriptors();
}

static int survey(const void *_Atomic *kept, size_t bytes, void describe(void *))
{
    void *found = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (found == MAP_FAILED)
        return fail_memory();
    unsigned mark = mishap_mark();
    const void *none = NULL;
    describe(found);
    if (mishap_since(mark) || !atomic_compare_exchange_strong(kept, &none, found))
        munmap(found, bytes);
    return mishap_check(mark, PAPI_OK);
}

const void *survey_once(const void *_Atomic *kept, size_t bytes, void describe(void *))
{
    int saved_errno = errno;
    int status = *kept ? PAPI_OK : survey(kept, bytes, describe);
    errno = saved_errno;
    return status ? NULL : *kept;
}
