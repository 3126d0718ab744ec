// Integers that several items use at once. cpu/shared_integers.h has the same words.

#ifdef __CUDACC__
FUNCTION int shared_value(int* at) { return *(volatile int*)at; }
FUNCTION int shared_add(int* at, int value) { return atomicAdd(at, value); }
FUNCTION void shared_min(int* at, int value) { atomicMin(at, value); }
FUNCTION void shared_max(int* at, int value) { atomicMax(at, value); }
FUNCTION int shared_replace(int* at, int old, int value) {
  return atomicCAS(at, old, value) == old;
}
#else
FUNCTION int shared_value(GLOBAL int* at) { return atomic_or(at, 0); }
FUNCTION int shared_add(GLOBAL int* at, int value) { return atomic_add(at, value); }
FUNCTION void shared_min(GLOBAL int* at, int value) { atomic_min(at, value); }
FUNCTION void shared_max(GLOBAL int* at, int value) { atomic_max(at, value); }
FUNCTION int shared_replace(GLOBAL int* at, int old, int value) {
  return atomic_cmpxchg(at, old, value) == old;
}
#endif
