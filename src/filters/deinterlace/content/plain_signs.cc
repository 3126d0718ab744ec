#include "filters/deinterlace/content/plain_signs.h"

#include <algorithm>
#include <bit>

namespace headrace::deinterlace {
namespace {

// Of the blocks' mean noise feature. Up to the first, film combs next to no block, and from the
// second on it may comb as many as a wrong weave does.
constexpr int kQuietNoise = 56;
constexpr int kLoudNoise = 72;
// Even then, a codec combs film in one block for so many that a wrong weave has.
constexpr int kCodecShare = 6;
// For each doubling of the blocks that say so.
constexpr int kAgainstFilm = 2 * kBit;
constexpr int kAgainstVideo = 2 * kBit;
constexpr int kAgainstOrder = 2 * kBit;
// Against what the signs cannot rule out, such as a faint overlay.
constexpr int kMaxInDoubt = 2 * kBit;
// Of blocks. Smaller pictures must show their order, or any motion, by combing.
constexpr int kEnoughForOrder = 100;
constexpr int kEnoughForFaintSigns = 32;
// A blend is combed all over too, and is believed if it leads by so much.
constexpr int kBlendMargin = kBit;

int doublings(int blocks) { return std::bit_width(static_cast<unsigned>(std::max(blocks, 0))); }

class PlainSigns {
 public:
  PlainSigns(const Evidence& evidence, int blocks) : signs_(evidence.signs), blocks_(blocks) {
    const int noise = std::max(evidence.features[kNoise], evidence.features[kNoise + 1]) / blocks;
    doubt_ = std::clamp(noise - kQuietNoise, 0, kLoudNoise - kQuietNoise);
  }

  // Editors fade video by whole frames, which combs the weaves across them all over.
  bool is_fade() const {
    const int across = std::min(count(kCombed, kWeaveTopFirst), count(kCombed, kWeaveBottomFirst));
    const int own = std::max({count(kClean, kWeaveBefore), count(kClean, kWeaveNow),
                              count(kCombed, kWeaveBefore), count(kCombed, kWeaveNow)});
    return across > blocks_ / 4 && 16 * own < across;
  }

  // In doublings: how combed the picture would be, if the frame were read so.
  int against(int reading) const {
    const int plain = unordered(reading);
    const int across = plain == reading ? kWeaveTopFirst : kWeaveBottomFirst;
    const int combed = std::max(is_whole(plain) ? blemishes(kWeaveNow) : 0,
                                joins_previous(plain) ? blemishes(across) : 0);
    int most = 0;
    for (int weave = 0; weave < kWeaves; ++weave) most = std::max(most, blemishes(weave));
    return beyond_doubt(combed - most / kCodecShare, most);
  }

  // Likewise: that the frame is whole. Beside a cut any weave looks clean, so it is judged against
  // both of its neighbours.
  int for_whole_frame(const PlainSigns& next, bool is_edit) const {
    const int own = blemishes(kWeaveNow) + next.blemishes(kWeaveBefore);
    const int agreeing = std::min(agreement(kWeaveNow), next.agreement(kWeaveBefore));
    return own > 1 ? 0 : beyond_doubt(agreeing, is_edit ? 0 : agreeing);
  }

  // The most that can be said for a field order. Fields that are out of register seem to have one,
  // but then it shows in as many blocks as the true one.
  int most_for_order(int order) const {
    const int lead = count(kOrdered, order) - 2 * count(kOrdered, 1 - order);
    if (blocks_ >= kEnoughForOrder) return kAgainstOrder * doublings(lead - 1) + doubt_ * kBit;
    const int combing =
        count(kCombed, kWeaveBottomFirst - order) - count(kCombed, kWeaveTopFirst + order);
    return kAgainstOrder * doublings(std::min(lead, combing) - 1);
  }

  // In so few blocks, faint signs are chance.
  bool says_nothing() const {
    return blocks_ < kEnoughForFaintSigns &&
           *std::max_element(signs_ + kCombed, signs_ + kSurelyCombed) < 2;
  }

 private:
  // How many blocks say that a frame's own weave is one picture, beyond those that say it is not.
  int agreement(int weave) const {
    const int across = std::min(blemishes(kWeaveTopFirst), blemishes(kWeaveBottomFirst));
    const int other = weave == kWeaveNow ? kWeaveBefore : kWeaveNow;
    // Fields that fit both ways across the frames too only scroll by a row.
    const int alike = std::min(count(kClean, kWeaveTopFirst), count(kClean, kWeaveBottomFirst));
    return std::max(count(kClean, weave) - 3 * count(kCombed, weave) - 2 * alike,
                    blemishes(other) > 1 ? 0 : across - 3 * blemishes(weave));
  }

  int count(int sign, int index) const { return signs_[sign + index]; }
  int blemishes(int weave) const { return count(kSurelyCombed, weave) + count(kToothed, weave); }
  int beyond_doubt(int blocks, int most) const {
    return doublings(blocks - most * doubt_ / (kLoudNoise - kQuietNoise) - blocks_ / 512);
  }

  const int* signs_;
  int blocks_;
  int doubt_ = 0;
};

bool is_match(int reading) {
  return is_whole(unordered(reading)) || joins_previous(unordered(reading));
}

int likeliest_match(const Likelihoods& likelihoods) {
  int best = kNewFrame;
  for (int i = 0; i < kReadings; ++i) {
    if (is_match(i) && likelihoods.costs[i] < likelihoods.costs[best]) best = i;
  }
  return best;
}

void favour_whole(Likelihoods& likelihoods, int odds) {
  auto& costs = likelihoods.costs;
  const int whole = std::min({costs[kNewFrame], costs[kRepeatedFrame], costs[kWholeJoined],
                              costs[kWholeJoined + int{kOrderedReadings}]});
  const int relief = std::min(whole - std::ranges::min(costs), 2 * odds);
  for (int i = 0; i < kReadings; ++i) {
    // A blend has whole frames too, now and then.
    costs[i] = is_whole(unordered(i))    ? costs[i] - relief
               : unordered(i) < kBlended ? std::max(costs[i], whole - relief + odds)
                                         : costs[i] + std::min(odds, kMaxInDoubt);
  }
  for (int& mixed : likelihoods.mixed) mixed -= std::min(odds, kMaxInDoubt);
}

}  // namespace

void heed_plain_signs(Likelihoods& likelihoods, const Evidence& evidence, const Evidence& next,
                      int blocks) {
  const PlainSigns signs(evidence, blocks);
  auto& [costs, mixed, changed, moving, edit] = likelihoods;
  const int best = std::ranges::min(costs);
  const std::array splits{&costs[kSplit], &costs[kSplit + int{kOrderedReadings}]};
  const PlainSigns later(next, blocks);
  if (signs.says_nothing() && later.says_nothing()) moving = std::min(moving, 0);
  if (signs.is_fade()) {
    *splits[0] = *splits[1] = best;
    moving = std::min(moving, kSureMotion);
    return;
  }

  if (const int odds = kAgainstVideo * signs.for_whole_frame(later, edit > 0); odds > 0)
    favour_whole(likelihoods, odds);

  const int match = likeliest_match(likelihoods);
  const bool is_blend = std::min({costs[match], *splits[0], *splits[1]}) >= best + kBlendMargin;
  const int combed = signs.against(match);
  for (int i = 0; i < kReadings; ++i) {
    if (is_match(i)) costs[i] += kAgainstFilm * std::max(signs.against(i) - combed, 0);
  }
  // If even that is combed, some area is video, unless an edit parts its fields.
  const int unavoidable = is_whole(unordered(match)) ? signs.against(kNewFrame)
                          : edit < 0                 ? combed
                                                     : 0;
  if (unavoidable > 0 && !is_blend) {
    const int lift = std::max(kAgainstFilm * unavoidable - kBit - std::ranges::max(mixed), 0);
    for (int& odds : mixed) odds += lift;
  }
  for (const int order : {0, 1}) {
    *splits[1 - order] = std::min(*splits[1 - order], *splits[order] + signs.most_for_order(order));
    mixed[1 - order] = std::max(mixed[1 - order], mixed[order] - signs.most_for_order(order));
  }
}

}  // namespace headrace::deinterlace
