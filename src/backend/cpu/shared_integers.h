// The words of backend/shared_integers.cl. A file includes this once for each of Highway's
// instruction sets, inside that set's namespace, and after <atomic>.

constexpr auto kRelaxed = std::memory_order_relaxed;
HWY_INLINE int shared_value(int* at) { return std::atomic_ref(*at).load(kRelaxed); }
HWY_INLINE int shared_add(int* at, int value) {
  return std::atomic_ref(*at).fetch_add(value, kRelaxed);
}
HWY_INLINE bool shared_replace(int* at, int old, int value) {
  return std::atomic_ref(*at).compare_exchange_strong(old, value, kRelaxed);
}
HWY_INLINE void shared_min(int* at, int value) {
  for (int old = shared_value(at); value < old && !shared_replace(at, old, value);)
    old = shared_value(at);
}
HWY_INLINE void shared_max(int* at, int value) {
  for (int old = shared_value(at); value > old && !shared_replace(at, old, value);)
    old = shared_value(at);
}
