#include "io/frames/frame_input.h"

#include "base/error.h"
#include "base/names.h"
#include "io/frames/array_sources.h"
#include "io/frames/npy.h"

namespace headrace::frames {
namespace {

// With `takes_colours`, a picture's red, green and blue; otherwise its first plane.
Array read_all(Source& source, bool takes_colours) {
  const StreamFormat& format = source.format();
  const bool is_rgb = format.video && format.video->layout.model == ColourModel::rgb;
  const std::vector<size_t> planes =
      takes_colours && is_rgb ? std::vector<size_t>{2, 0, 1} : std::vector<size_t>{0};
  const Plane shape = format.planes.front();
  Array array{.shape = {0, shape.rows, shape.columns},
              .precision = real_type_for(format.sample_type)};
  checked_table_size({source.expected_frames().value_or(1), shape.rows, shape.columns});
  std::vector<std::byte> frame(format.frame_stride());
  for (ReadResult result; (result = source.read({frame, frame.size(), 1})).count > 0;
       array.shape[0] += std::ssize(planes)) {
    if (result.complete) result.complete();
    if (array.values.size() + shape.samples() > kMaxTableValues)
      throw Error("a table holds at most {} values", kMaxTableValues);
    visit_sample_type(format.sample_type, [&](auto value) {
      for (const size_t plane : planes) {
        const auto* values =
            reinterpret_cast<const decltype(value)*>(&frame[format.plane_offset(plane)]);
        array.values.insert(array.values.end(), values, values + shape.samples());
      }
    });
  }
  if (array.shape[0] == 1) array.shape.erase(array.shape.begin());
  return array;
}

}  // namespace

Array load_table(const std::string& name, const IoContext& context, bool takes_colours) {
  const DatasetName parts = split_dataset(name);
  ByteInput input(parts.file, context.stop);
  const std::string start(input.peek(kHdf5Signature.size()));
  const bool is_hdf5 = start == kHdf5Signature || !parts.dataset.empty() ||
                       is_hdf5_extension(extension_of(parts.file));
  // The note that only green is used would be untrue.
  Notices warnings([&](Severity severity, const std::string& text) {
    if (severity != Severity::note) context.notices.damage(text);
  });
  const bool is_png = start.starts_with("\x89PNG");
  const IoContext reading = is_png && takes_colours ? context.reporting_to(warnings) : context;
  Array array =
      is_tiff(start) || is_png
          ? read_all(*open_frames({name}, {}, reading).source, takes_colours)
          : naming(input.name(), [&] {
              return is_hdf5
                         ? read_hdf5_array(parts.file, parts.dataset, context.follows_links)
                         : read_npy_array([&](std::span<std::byte> to) { return input.read(to); });
            });
  array.name = name;
  return array;
}

}  // namespace headrace::frames
