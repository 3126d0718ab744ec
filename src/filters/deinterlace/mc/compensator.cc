#include "filters/deinterlace/mc/compensator.h"

#include "base/arithmetic.h"
#include "filters/deinterlace/kernels.h"
#include "filters/deinterlace/mc/network.h"

namespace headrace::deinterlace::mc {

namespace {

// One SD picture does not fill a GPU, while the CPU's work should stay in its caches.
int fields_together(const StreamFormat& format, const Compute& compute) {
  const size_t samples = compute.device().backend == Backend::cpu ? 1 << 16 : 7 << 20;
  return static_cast<int>(std::clamp<size_t>(samples / format.planes[0].samples(), 1, 16));
}

// Two more fields each way, and the other fields of the frames that bwdif drafts.
int drafts_for(int fields) { return round_up(fields + 5, 2); }

}  // namespace

Compensator::Compensator(const StreamFormat& format, int passes, Compute& compute)
    : compute_(compute),
      batch_(fields_together(format, compute)),
      refiner_(format, passes * drafts_for(batch_), batch_, compute),
      bwdif_(compute.load(kernel_code(Method::bwdif, format.sample_type))),
      bwdif_parameters_(field_parameters(format, {.method = Method::bwdif})),
      bwdif_items_(launch_extent(format)),
      passes_(passes) {
  for (int pass = 0; pass < passes; ++pass) {
    const Networks networks = networks_of_pass(pass);
    passes_[pass].networks = {store_network(networks.luma, compute),
                              store_network(networks.chroma, compute)};
    for (int i = 0; i < drafts_for(batch_); ++i)
      passes_[pass].drafts.push_back({refiner_.draft_in(pass * drafts_for(batch_) + i)});
  }
}

void Compensator::reset() {
  waiting_.clear();
  for (Pass& pass : passes_) {
    for (Kept& kept : pass.drafts) kept.label.reset();
  }
}

void Compensator::restore(const Window& input, int64_t field, bool bottom_first, Address picture) {
  // Otherwise its drafts would take the places of some that are still needed.
  if (field >= first_waiting_.field + batch_ || bottom_first != first_waiting_.bottom_first)
    flush();
  if (waiting_.empty()) first_waiting_ = {field, bottom_first};
  waiting_.push_back({drafts_round(input, field, bottom_first), picture});
}

void Compensator::flush() {
  if (!waiting_.empty()) refiner_.refine(std::exchange(waiting_, {}), passes_.back().networks);
}

Neighbourhood Compensator::drafts_round(const Window& input, int64_t field, bool bottom_first) {
  return gather(passes_.size() - 1, input, field, bottom_first);
}

// gather() and draft_of() call each other, once for each pass.
Neighbourhood Compensator::gather(size_t pass, const Window& input, int64_t field,
                                  bool bottom_first) {
  std::array<const Draft*, 5> drafts{};
  for (int64_t other = field - 2; other <= field + 2; ++other) {
    if (input.has(other >> 1))
      drafts[other - field + 2] = &draft_of(pass, input, other, bottom_first);
  }
  return {*drafts[2],
          {drafts[1], drafts[3], drafts[0], drafts[4]},
          static_cast<int>(field & 1) ^ (bottom_first ? 1 : 0)};
}

const Draft& Compensator::draft_of(size_t pass, const Window& input, int64_t field,
                                   bool bottom_first) {
  Kept& kept = place_of(pass, input, field);
  const Label label{2 * input.position() + field, bottom_first};
  if (kept.label == label) return kept.draft;
  if (pass == 0) {
    draft_frame(input, field >> 1, bottom_first);
  } else {
    refiner_.refine(
        std::array{Refinement{gather(pass - 1, input, field, bottom_first), kept.draft.picture}},
        passes_[pass - 1].networks);
    refiner_.complete(kept.draft);
    kept.label = label;
  }
  return kept.draft;
}

void Compensator::draft_frame(const Window& input, int64_t frame, bool bottom_first) {
  FieldParameters parameters = bwdif_parameters_;
  parameters.first_parity = bottom_first ? 1 : 0;
  parameters.spatial_outputs =
      (input.has(frame - 1) ? 0 : 0b01) | (input.has(frame + 1) ? 0 : 0b10);
  const int64_t first = 2 * frame;
  compute_.launch(
      bwdif_, bwdif_items_, {input[frame - 1], input[frame], input[frame + 1]},
      {place_of(0, input, first).draft.picture, place_of(0, input, first + 1).draft.picture},
      parameters);
  for (const int64_t field : {first, first + 1}) {
    Kept& kept = place_of(0, input, field);
    refiner_.complete(kept.draft);
    kept.label = Label{2 * input.position() + field, bottom_first};
  }
}

Compensator::Kept& Compensator::place_of(size_t pass, const Window& input, int64_t field) {
  return passes_[pass].drafts[(2 * input.position() + field) % drafts_for(batch_)];
}

}  // namespace headrace::deinterlace::mc
