// Runs kernels of the GPU dialect on the CPU, as member functions of a class derived from
// ItemPlace. A file includes this once for each of Highway's instruction sets, inside that set's
// namespace, and after <array>, <bit>, <tuple>, <utility> and backend/kernel.h.

#define KERNEL HWY_INLINE void
#undef FUNCTION
#undef UNROLLED
// A whole kernel of emulated or instrumented vectors in one piece takes minutes to compile.
#if HWY_TARGET == HWY_EMU128 || defined(HEADRACE_SANITIZED)
#define FUNCTION static HWY_NOINLINE
#define UNROLLED
#else
#define FUNCTION static HWY_INLINE
#define UNROLLED _Pragma("GCC unroll 32")
#endif
#define ROLLED _Pragma("GCC unroll 1")
#define UNROLLED_BUT_IN_OPENCL UNROLLED
#define GLOBAL
#define LOCAL
#define CONSTANT static constexpr
#define INPUT(name) const uint8_t* name
#define OUTPUT(name) uint8_t* name
#define BYTES(name) name

HWY_INLINE int bit_length(int bits) { return 32 - std::countl_zero(static_cast<unsigned>(bits)); }
HWY_INLINE int within(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}

struct ItemPlace {
  int item_column() const { return column_; }
  int item_row() const { return row_; }

  int column_;
  int row_;
};

// What the columns of a launch are. With lanes, a call does Item::lanes() of them.
enum class Columns { only_one, scalars, lanes };

template <class Item, auto kKernel, Columns kColumns, class Parameters, size_t... kBuffer>
HWY_FLATTEN void run_items(const CpuTask& task) {
  const Parameters parameters = task.parameters_as<Parameters>();
  const std::array buffers{reinterpret_cast<uint8_t*>(task.buffers[kBuffer])...};
  const int step = kColumns == Columns::lanes ? Item::lanes() : 1;
  const auto columns = static_cast<int>(task.columns);
  const auto end_row = static_cast<int>(task.end_row);
  for (auto row = static_cast<int>(task.first_row); row < end_row; ++row) {
    for (int column = 0; column < columns; column += step)
      (Item{{column, row}}.*kKernel)(buffers[kBuffer]..., parameters);
  }
}

template <auto kKernel, Columns kColumns, class Item, class... Arguments>
KernelCode describe(void (Item::* /*kernel*/)(Arguments...), const char* name, double cost) {
  constexpr size_t kBuffers = sizeof...(Arguments) - 1;
  using Parameters = std::tuple_element_t<kBuffers, std::tuple<Arguments...>>;
  const auto run = []<size_t... kBuffer>(std::index_sequence<kBuffer...>) {
    return run_items<Item, kKernel, kColumns, Parameters, kBuffer...>;
  }
  (std::make_index_sequence<kBuffers>());
  return {nullptr,
          name,
          {kColumns == Columns::only_one ? 1 : kUsualGroup.columns, kUsualGroup.rows},
          run,
          cost};
}

#define DESCRIBE(name, columns, cost) \
  describe<&Item::name, Columns::columns>(&Item::name, #name, cost)
