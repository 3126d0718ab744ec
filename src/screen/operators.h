// What a screen adds at the two ends of a chain. Both tell it of each picture by its attachment.
#pragma once

#include <atomic>

#include "engine/operator.h"
#include "engine/scaling/picture_scaler.h"
#include "screen/packer.h"
#include "screen/picture.h"

namespace headrace::screen {

struct PictureNotes final : Attachment {
  static PictureNotes of(const FrameInfo& info) {
    const auto* notes = dynamic_cast<const PictureNotes*>(info.attachment.get());
    return notes != nullptr ? *notes : PictureNotes();
  }

  Picture original;
  frames::Levels levels;
};

// Passes video on, with a copy of each frame for the wipe once that is wanted.
class OriginalKeeper final : public Operator {
 public:
  explicit OriginalKeeper(const std::atomic<bool>& is_wanted) : is_wanted_(is_wanted) {}

  // Before the first frame. Without a device the copies are on the host.
  void keep_on(Device* device) { pool_.emplace(format_, device); }

  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void process(const headrace::Window& input, Output& output, Compute& compute) override;

 private:
  Picture copy_of(Address frame, Compute& compute);

  const std::atomic<bool>& is_wanted_;
  StreamFormat format_;
  std::optional<PicturePool> pool_;
  Kernel* kernel_ = nullptr;
  Address packed_;  // on its way to the host
};

// Makes arrays f32, and chooses their levels as for a file. Until it has seen enough, they are
// those of the frames so far.
class ArrayLeveller final : public Operator {
 public:
  ArrayLeveller(std::optional<frames::Levels> levels, Notices& notices)
      : is_settled_(levels.has_value()),
        levels_(levels.value_or(frames::Levels())),
        notices_(notices) {}

  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void process(const headrace::Window& input, Output& output, Compute& compute) override;
  void drain(Output& output, Compute& compute) override;

 private:
  void settle();

  bool is_settled_;
  frames::Levels levels_;
  Notices& notices_;
  StreamFormat format_;
  std::optional<PictureScaler> scaler_;
  std::optional<frames::LevelFinder> finder_;
  size_t frames_left_ = 0;
};

}  // namespace headrace::screen
