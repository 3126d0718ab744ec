#pragma once

// The panels of the jobs that turn pictures into pictures.

#include "filters/deinterlace/content/findings.h"
#include "view/panel.h"

namespace headrace::view {

// Video: the input, the result if there is one, and any sections that deinterlacing has found.
class ContentPanel final : public Panel {
 public:
  // `findings` may be null.
  ContentPanel(Heading heading, deinterlace::Findings* findings);

  Exhibit begin(const StreamFormat& input, const StreamFormat& output, Json& facts) override;
  void follow() override;
  std::vector<Moment> moments(const Sight& sight) const override;
  Subject subject(const Sight& sight, int64_t index) const override;

 private:
  void note(const deinterlace::Section& section);

  const deinterlace::Findings* findings_;
  int64_t sections_ = 0;  // that have ended
  std::optional<size_t> result_stride_;
};

// Arrays: the input's values beside the result's.
class ArrayPanel final : public Panel {
 public:
  using Panel::Panel;

  Exhibit begin(const StreamFormat& input, const StreamFormat& output, Json& facts) override;
  Subject subject(const Sight& sight, int64_t index) const override;

 private:
  size_t result_stride_ = 0;
};

}  // namespace headrace::view
