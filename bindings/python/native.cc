// The C++ interface as headrace._native. All that can be said in Python is said there.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <bit>
#include <headrace/stream.hpp>

namespace {

namespace nb = nanobind;
using namespace headrace;

using AnyArray = nb::ndarray<nb::ro>;
using Sound = nb::ndarray<const float, nb::ndim<2>, nb::device::cpu>;
template <class Value>
using Vector = nb::ndarray<Value, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// In the order of Type.
const std::array kDtypes{nb::dtype<uint8_t>(), nb::dtype<int8_t>(),   nb::dtype<uint16_t>(),
                         nb::dtype<int16_t>(), nb::dtype<uint32_t>(), nb::dtype<int32_t>(),
                         nb::dtype<float>(),   nb::dtype<double>()};

Type type_from(nb::dlpack::dtype dtype) {
  const auto* found = std::ranges::find(kDtypes, dtype);
  if (found == kDtypes.end()) throw UsageError("the array's type is none that Headrace takes");
  return static_cast<Type>(found - kDtypes.begin());
}

// File names, and so messages, need not be UTF-8.
std::string text_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
nb::bytes bytes_of(const std::string& text) { return nb::bytes(text.data(), text.size()); }

std::vector<nb::bytes> bytes_of(const std::vector<std::string>& texts) {
  std::vector<nb::bytes> all(texts.size());
  std::ranges::transform(texts, all.begin(), [](const auto& text) { return bytes_of(text); });
  return all;
}

template <class Work>
auto unlocked(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

// Arrays of the shape (frames, rows, columns), one for each plane.
struct HeldFrames {
  HeldFrames(std::vector<AnyArray> planes, int64_t count, bool is_lent)
      : arrays(std::move(planes)) {
    frames.count = count;
    if (is_lent) frames.keeper = std::make_shared<std::vector<AnyArray>>(arrays);
    for (const AnyArray& array : arrays) {
      if (array.ndim() != 3 || static_cast<int64_t>(array.shape(0)) != count ||
          std::max(array.shape(1), array.shape(2)) > INT32_MAX ||
          array.dtype() != arrays[0].dtype() || array.device_type() != arrays[0].device_type())
        throw UsageError("the planes differ in their number of frames, their type or their device");
      // CuPy gives a negative stride as a huge one, which wraps round to the right number of bytes.
      const auto stride = [&](size_t axis) {
        return static_cast<int64_t>(static_cast<uint64_t>(array.stride(axis)) * array.itemsize());
      };
      frames.type = type_from(array.dtype());
      frames.planes.push_back({const_cast<void*>(array.data()),
                               {static_cast<int>(array.shape(1)), static_cast<int>(array.shape(2))},
                               stride(0),
                               stride(1),
                               stride(2)});
      frames.is_on_gpu = array.device_type() == nb::device::cuda::value ||
                         array.device_type() == nb::device::cuda_managed::value;
    }
    // Their libraries were asked to make CUDA's legacy default stream wait, which has this number.
    frames.cuda_stream = reinterpret_cast<void*>(1);
  }

  Frames part(int64_t first, int64_t most, const std::optional<Vector<double>>& times) const {
    if (times && static_cast<int64_t>(times->size()) != frames.count)
      throw UsageError("there must be one time for each frame");
    Frames all = frames;
    all.times = times ? times->data() : nullptr;
    return all.part(first, most);
  }

  // Going by each plane's lowest and highest address.
  bool may_overlap(const HeldFrames& other) const {
    const auto extent = [](const Plane& plane, int64_t count) {
      auto low = reinterpret_cast<intptr_t>(plane.data);
      auto high = low;
      for (const int64_t reach :
           {(count - 1) * plane.frame_stride, (plane.shape.rows - 1) * plane.row_stride,
            (plane.shape.columns - 1) * plane.column_stride})
        (reach < 0 ? low : high) += reach;
      return std::pair(low, high);
    };
    for (const Plane& mine : frames.planes) {
      for (const Plane& theirs : other.frames.planes) {
        const auto [low, high] = extent(mine, frames.count);
        const auto [other_low, other_high] = extent(theirs, other.frames.count);
        if (frames.count > 0 && low <= other_high && other_low <= high) return true;
      }
    }
    return false;
  }

  std::vector<AnyArray> arrays;
  Frames frames;
};

Wait wait_of(bool waits) { return waits ? Wait::for_all : Wait::overlapping; }

// Arrays that point into a stream keep it alive, so closing it cannot leave them dangling.
class OpenStream {
 public:
  OpenStream(const Format& input, const std::vector<Job>& jobs, const Options& placement,
             const HeldFrames* whole)
      : stream_(unlocked([&] {
          return std::make_shared<Stream>(input, std::vector<Step>(jobs.begin(), jobs.end()),
                                          placement, whole != nullptr ? &whole->frames : nullptr);
        })) {}

  template <class Work>
  auto call(const Work& work) const {
    std::shared_ptr<Stream> stream = held();
    return unlocked([&] { return work(*std::exchange(stream, nullptr)); });
  }

  // `make` gives frames that lie in the stream's memory.
  template <class Make>
  auto views(const Make& make) const {
    const std::shared_ptr<Stream> stream = held();
    const Frames frames = unlocked([&] { return make(*stream); });
    const nb::capsule owner(new auto(stream), [](void* kept) noexcept {
      delete static_cast<std::shared_ptr<Stream>*>(kept);
    });
    const nb::dlpack::dtype dtype = kDtypes.at(static_cast<size_t>(frames.type));
    const int64_t bytes = dtype.bits / 8;
    std::vector<nb::ndarray<nb::numpy>> planes;
    for (const auto& [data, shape, frame, row, column] : frames.planes) {
      if (frames.count == 0) break;
      const std::array lengths{static_cast<size_t>(frames.count), static_cast<size_t>(shape.rows),
                               static_cast<size_t>(shape.columns)};
      const std::array strides{frame / bytes, row / bytes, column / bytes};
      planes.emplace_back(data, 3, lengths.data(), owner, strides.data(), dtype);
    }
    const std::span times(frames.times, frames.times != nullptr ? frames.count : 0);
    return std::pair(planes, std::vector(times.begin(), times.end()));
  }

  void close() {
    std::shared_ptr<Stream> stream = std::move(stream_);
    unlocked([&] { stream.reset(); });
  }

 private:
  std::shared_ptr<Stream> held() const {
    if (!stream_) throw UsageError("the stream is closed");
    return stream_;
  }

  std::shared_ptr<Stream> stream_;
};

// A packet of sound in, and sound out, in one call: with cold caches, each further call through
// Python takes as long as the beam does. It gives the warnings too, or None for anything but
// aligned float32 of up to `most` samples of these channels.
nb::object exchange_sound(const OpenStream& open, nb::handle given, size_t most, size_t microphones,
                          int beams) {
  Sound packet;
  if (!nb::try_cast(given, packet, false) || packet.shape(0) > most ||
      packet.shape(1) != microphones ||
      reinterpret_cast<uintptr_t>(packet.data()) % sizeof(float) != 0)
    return nb::none();
  const auto plane_of = [](const float* samples, size_t channels, int64_t step, int64_t across) {
    constexpr int64_t kBytes = sizeof(float);
    return Plane{const_cast<float*>(samples),
                 {1, static_cast<int>(channels)},
                 step * kBytes,
                 0,
                 across * kBytes};
  };
  auto results = std::make_unique<std::vector<float>>();
  const std::vector<std::string> warnings = open.call([&](Stream& stream) {
    stream.push({static_cast<int64_t>(packet.shape(0)),
                 Type::f32,
                 {plane_of(packet.data(), packet.shape(1), packet.stride(0), packet.stride(1))}});
    const int64_t count = stream.available();
    results->resize(count * beams);
    results->resize(beams *
                    stream.pull({count, Type::f32, {plane_of(results->data(), beams, beams, 1)}}));
    return stream.take_warnings();
  });
  float* samples = results->data();
  const size_t count = results->size() / beams;
  const nb::capsule owner(results.release(), [](void* kept) noexcept {
    delete static_cast<std::vector<float>*>(kept);
  });
  return nb::make_tuple(
      nb::ndarray<nb::numpy, float>(samples, {count, static_cast<size_t>(beams)}, owner),
      bytes_of(warnings));
}

void raise_in_python(const std::exception_ptr& failure, void* /*payload*/) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    const nb::object raised =
        nb::module_::import_("headrace._messages")
            .attr("error_for")(bytes_of(error.what()),
                               dynamic_cast<const UsageError*>(&error) != nullptr);
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

void bind_job(nb::module_& module) {
  nb::class_<std::stop_source>(module, "Stop")
      .def(nb::init())
      .def("request", [](std::stop_source& stop) { stop.request_stop(); });
  nb::class_<Job>(module, "Job")
      .def(nb::init<const std::string&>())
      .def("set", [](Job& job, const std::string& option,
                     const nb::bytes& value) { job.set(option, text_of(value)); })
      .def("set_number", [](Job& job, const std::string& option, double value,
                            const std::string& name) { job.set_number(option, value, name); })
      .def("set_numbers",
           [](Job& job, const std::string& option, const std::vector<double>& values) {
             job.set_numbers(option, values);
           })
      .def("then", [](Job& job, const Job& next) { job.then(next); })
      .def("set_text", [](Job& job, const std::string& option,
                          const std::string& text) { job.set_text(option, text); })
      .def("set_table",
           [](Job& job, const std::string& option,
              const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& table,
              const std::string& name) {
             job.set_table(option, type_from(table.dtype()), table.data(),
                           {table.shape_ptr(), table.shape_ptr() + table.ndim()}, name);
           })
      .def("set_matrix",
           [](Job& job, const std::string& option, int64_t width,
              const Vector<const int32_t>& starts, const Vector<const int32_t>& columns,
              const Vector<const double>& values) {
             job.set_matrix(option, width, {starts.data(), starts.size()},
                            {columns.data(), columns.size()}, {values.data(), values.size()});
           })
      .def("run",
           [](const Job& job, const std::vector<nb::bytes>& names, const std::stop_source& stop) {
             std::vector<std::string> files(names.size());
             std::ranges::transform(names, files.begin(), text_of);
             const Outcome outcome = unlocked([&] { return job.run(files, stop.get_token()); });
             return std::tuple(outcome.findings, bytes_of(outcome.warnings), outcome.is_damaged);
           });
}

void bind_frames(nb::module_& module) {
  using Words = std::array<int32_t, sizeof(Properties) / sizeof(int32_t)>;
  using Shapes = std::vector<std::pair<int, int>>;
  nb::class_<Format>(module, "Format")
      .def("__init__",
           [](Format* format, int type, const Shapes& shapes, double rate, bool is_sound,
              bool is_rgb, int bit_depth, const Words& properties) {
             new (format) Format{static_cast<Type>(type),
                                 {},
                                 rate,
                                 is_sound,
                                 is_rgb,
                                 bit_depth,
                                 std::bit_cast<Properties>(properties)};
             for (const auto& [rows, columns] : shapes) format->planes.push_back({rows, columns});
           })
      .def_prop_ro("type", [](const Format& format) { return static_cast<int>(format.type); })
      .def_prop_ro("planes",
                   [](const Format& format) {
                     Shapes shapes;
                     for (const auto [rows, columns] : format.planes)
                       shapes.emplace_back(rows, columns);
                     return shapes;
                   })
      .def_prop_ro("properties",
                   [](const Format& format) { return std::bit_cast<Words>(format.properties); })
      .def_ro("rate", &Format::rate)
      .def_ro("is_sound", &Format::is_sound)
      .def_ro("is_rgb", &Format::is_rgb);
  nb::class_<HeldFrames>(module, "Frames")
      .def(nb::init<std::vector<AnyArray>, int64_t, bool>())
      .def("may_overlap", &HeldFrames::may_overlap)
      .def_prop_ro("count", [](const HeldFrames& held) { return held.frames.count; });
}

void bind_stream(nb::module_& module) {
  using Times = std::optional<Vector<double>>;
  nb::class_<OpenStream>(module, "Stream")
      .def(nb::init<const Format&, const std::vector<Job>&, const Options&, const HeldFrames*>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("describe",
           [](const OpenStream& open) {
             return open.call([](Stream& stream) {
               return std::tuple(stream.output(), stream.output_axes(), stream.batch(),
                                 stream.device().backend);
             });
           })
      .def("borrow",
           [](const OpenStream& open) {
             return open.views([](Stream& stream) { return stream.borrow(); }).first;
           })
      .def(
          "push",
          [](const OpenStream& open, const HeldFrames& held, int64_t first, int64_t most,
             const Times& times) {
            open.call([&](Stream& stream) { stream.push(held.part(first, most, times)); });
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("finish",
           [](const OpenStream& open) { open.call([](Stream& stream) { stream.finish(); }); })
      .def("adjust",
           [](const OpenStream& open, const Job& changes, int occurrence) {
             open.call([&](Stream& stream) { stream.adjust(changes, occurrence); });
           })
      .def("available",
           [](const OpenStream& open, bool waits) {
             return open.call([&](Stream& stream) { return stream.available(wait_of(waits)); });
           })
      .def("pull",
           [](const OpenStream& open, bool waits) {
             return open.views([&](Stream& stream) { return stream.pull(wait_of(waits)); });
           })
      .def("pull_into",
           [](const OpenStream& open, const HeldFrames& buffer, int64_t first, bool waits,
              const Times& times) {
             return open.call([&](Stream& stream) {
               return stream.pull(buffer.part(first, INT64_MAX, times), wait_of(waits));
             });
           })
      .def("exchange_sound", exchange_sound)
      .def("take_findings",
           [](const OpenStream& open, bool waits) {
             return open.call([&](Stream& stream) { return stream.take_findings(wait_of(waits)); });
           })
      .def("take_warnings",
           [](const OpenStream& open) {
             return bytes_of(open.call([](Stream& stream) { return stream.take_warnings(); }));
           })
      .def("close", &OpenStream::close);
}

}  // namespace

NB_MODULE(_native, module) {
  // A program need not close its streams before it exits.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_in_python);
  bind_job(module);
  bind_frames(module);
  bind_stream(module);
  module.def("version", version);
  module.def("describe_filters", describe_filters);
  module.def("devices", [] {
    std::vector<std::tuple<std::string, int, std::string, bool>> all;
    for (const Device& one : unlocked(devices))
      all.emplace_back(one.backend, one.index, one.name, one.is_gpu);
    return all;
  });
  module.def("probe", [](const nb::bytes& file) {
    const Probe found = unlocked([name = text_of(file)] { return probe(name); });
    return std::pair(found.format, found.frames);
  });
}
