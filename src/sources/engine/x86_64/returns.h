/* Finds the returns in a trace that need no check, since nothing can have touched the address that
 * a call in the same trace pushed. */
#ifndef PAPILLON_ENGINE_RETURNS_H
#define PAPILLON_ENGINE_RETURNS_H

#include "path.h"

void returns_find_sure(struct path *path);

#endif
