// VECTORISED compiles a loop a second time for wider vectors. The loader picks one.
#pragma once

#if defined __x86_64__ && !defined __SANITIZE_THREAD__ // which starts after the loader has picked
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif
