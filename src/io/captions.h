#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/frame.h"

namespace headrace {

// The closed captions that came with a picture: ATSC A/53 data, three bytes an entry.
struct Captions final : Attachment {
  std::vector<uint8_t> triplets;
};

inline std::span<const uint8_t> caption_part(const Attachment* attachment, size_t part,
                                             size_t parts) {
  const auto* captions = dynamic_cast<const Captions*>(attachment);
  if (captions == nullptr) return {};
  const size_t entries = captions->triplets.size() / 3;
  const auto boundary = [&](size_t index) { return 3 * ((entries * index + parts - 1) / parts); };
  return std::span(captions->triplets).subspan(boundary(part), boundary(part + 1) - boundary(part));
}

// Takes from `waiting` what one picture can carry. A long picture may have more, and then the
// padding goes, and the rest waits for the next.
inline std::vector<uint8_t> take_captions(std::vector<uint8_t>& waiting) {
  constexpr size_t kMaxBytes = size_t{3} * 31;
  constexpr uint8_t kIsValid = 4;
  std::vector<uint8_t> taken;
  const bool is_crowded = waiting.size() > kMaxBytes;
  auto entry = waiting.begin();
  for (; entry != waiting.end() && taken.size() < kMaxBytes; entry += 3) {
    if (!is_crowded || (*entry & kIsValid) != 0) taken.insert(taken.end(), entry, entry + 3);
  }
  waiting.erase(waiting.begin(), entry);
  return taken;
}

// This frame's share of them. The shares of all frames, joined, give each byte once.
inline std::vector<uint8_t> caption_share(const FrameInfo& info) {
  const auto own = caption_part(info.attachment.get(), info.part, info.parts);
  std::vector share(own.begin(), own.end());
  for (const auto& [attachment, parts] : info.later_attachments) {
    const auto later = caption_part(attachment.get(), 0, parts);
    share.insert(share.end(), later.begin(), later.end());
  }
  return share;
}

}  // namespace headrace
