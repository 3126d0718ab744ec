#include "filters/deinterlace/content/plain_signs.h"

#include <algorithm>
#include <bit>

#include "base/arithmetic.h"

namespace headrace::deinterlace {
namespace {

// Of the blocks' mean noise feature. Up to the first, film combs next to no block, and from the
// second on it may comb as many as a wrong weave does.
constexpr int kQuietNoise = 56;
constexpr int kLoudNoise = 72;
// Even then, a codec combs film in one block for so many that a wrong weave has. It seldom makes
// one zigzag.
constexpr int kCodecShare = 6;
constexpr int kCodecShareOfTeeth = 512;
// Jitter makes sharp edges zigzag: one block in so many, for each step of noise beyond this.
constexpr int kJitterNoise = 76;
constexpr int kJitterShare = 512;
// In noise, one block in so many may seem to agree by chance.
constexpr int kChanceShare = 32;
// For each doubling of the blocks that say so.
constexpr int kForCombing = kBit;
constexpr int kForTeeth = 2 * kBit;
constexpr int kAgainstVideo = kBit;
constexpr int kAgainstOrder = 2 * kBit;
constexpr int kMaxForCombing = 2 * kBit;
// Against what the signs cannot rule out, such as a faint overlay.
constexpr int kMaxInDoubt = 3 * kBit;
// Of blocks. Smaller pictures give the reader few votes, and must show their order, or any motion,
// by combing.
constexpr int kEnoughForVotes = 100;
constexpr int kEnoughForFaintSigns = 32;
// A blend is combed all over too, and is believed if it leads by so much.
constexpr int kBlendMargin = 3 * kBit;

int doublings(int blocks) { return std::bit_width(static_cast<unsigned>(std::max(blocks, 0))); }

class PlainSigns {
 public:
  PlainSigns(const Evidence& evidence, int blocks) : signs_(evidence.signs), blocks_(blocks) {
    const int noise = std::max(evidence.features[kNoise], evidence.features[kNoise + 1]) / blocks;
    doubt_ = std::clamp(noise - kQuietNoise, 0, kLoudNoise - kQuietNoise);
    jittered_ = divide_up(blocks * std::max(noise - kJitterNoise, 0), kJitterShare);
  }

  bool is_small() const { return blocks_ < kEnoughForVotes; }

  // In so few blocks, faint signs are chance.
  bool says_nothing() const {
    return blocks_ < kEnoughForFaintSigns &&
           *std::max_element(signs_ + kCombed, signs_ + kSurelyCombed) < 2;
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
  // both of its neighbours. Fine detail that moves passes for noise, and the flags tell them apart.
  int for_whole_frame(const PlainSigns& next, bool is_edit, Scan scan) const {
    const int own = blemishes(kWeaveNow) + next.blemishes(kWeaveBefore);
    const int agreeing = std::min(agreement(kWeaveNow), next.agreement(kWeaveBefore));
    const int by_chance = scan == Scan::progressive ? blocks_ / kChanceShare : blocks_;
    return own > 1 ? 0 : beyond_doubt(agreeing, is_edit ? 0 : std::min(agreeing, by_chance));
  }

  // The most that can be said for a field order. Fields that are out of register seem to have one,
  // but then it shows in as many blocks as the true one.
  int most_for_order(int order) const {
    const int lead = count(kOrdered, order) - 2 * count(kOrdered, 1 - order);
    if (!is_small()) return kAgainstOrder * doublings(lead - 1) + doubt_ * kBit;
    const int combing =
        count(kCombed, kWeaveBottomFirst - order) - count(kCombed, kWeaveTopFirst + order);
    return kAgainstOrder * doublings(std::min(lead, combing) - 1);
  }

  // In doublings: the blocks that zigzag, both in the frame and in the weave across to the one
  // before in that reading's order. Noise makes none.
  int teeth(int reading) const {
    const int top = count(kToothed, kWeaveTopFirst);
    const int bottom = count(kToothed, kWeaveBottomFirst);
    const int across = reading < kSplit                ? std::max(top, bottom)
                       : unordered(reading) == reading ? top
                                                       : bottom;
    const auto [least, most] = std::minmax({count(kToothed, kWeaveNow), across});
    // Edges that are sharp enough to show jitter zigzag far more in a wrong weave.
    const int from_jitter = std::min(jittered_, std::max({most, top, bottom}) / kCodecShare);
    return doublings(least - most / kCodecShareOfTeeth - from_jitter);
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
  int jittered_ = 0;  // how many blocks may zigzag from jitter alone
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
                              costs[in_order(kWholeJoined, true)]});
  const int relief = std::min(whole - std::ranges::min(costs), 2 * odds);
  for (int i = 0; i < kReadings; ++i) {
    // A blend has whole frames too, now and then.
    costs[i] = is_whole(unordered(i))    ? costs[i] - relief
               : unordered(i) < kBlended ? std::max(costs[i], whole - relief + odds)
                                         : costs[i] + std::min(odds, kMaxInDoubt);
  }
  for (int& mixed : likelihoods.mixed) mixed -= std::min(odds, kMaxInDoubt);
}

// If even the best match is combed, some area is video, unless an edit parts its fields.
void favour_mix(Likelihoods& likelihoods, const PlainSigns& signs) {
  auto& [costs, mixed, changed, moving, edit] = likelihoods;
  const int match = likeliest_match(likelihoods);
  const int sharp = std::min({costs[match], costs[kSplit], costs[in_order(kSplit, true)]});
  if (sharp >= std::ranges::min(costs) + kBlendMargin) return;
  const int combed = is_whole(unordered(match)) ? signs.against(kNewFrame)
                     : edit < 0                 ? signs.against(match)
                                                : 0;
  int lift = std::min(kForCombing * combed, kMaxForCombing);
  if (signs.is_small() && combed > 0)
    lift = std::max(lift, kForTeeth * combed - std::ranges::max(mixed));
  // A small title is lost among the votes of a large picture.
  if (const int teeth = signs.teeth(match); teeth > 0 && edit < 0)
    lift = std::max(lift, kForTeeth * teeth - std::ranges::max(mixed));
  for (int& odds : mixed) odds += lift;
}

}  // namespace

void heed_plain_signs(Likelihoods& likelihoods, const Evidence& evidence, const Evidence& next,
                      int blocks, Scan scan) {
  const PlainSigns signs(evidence, blocks);
  auto& [costs, mixed, changed, moving, edit] = likelihoods;
  const std::array splits{&costs[kSplit], &costs[in_order(kSplit, true)]};
  const PlainSigns later(next, blocks);
  if (signs.says_nothing() && later.says_nothing()) moving = std::min(moving, 0);
  if (signs.is_fade()) {
    *splits[0] = *splits[1] = std::ranges::min(costs);
    moving = std::min(moving, kSureMotion);
  } else if (const int sure = signs.for_whole_frame(later, edit > 0, scan); sure > 0) {
    favour_whole(likelihoods, kAgainstVideo * sure);
  }
  favour_mix(likelihoods, signs);
  for (const int order : {0, 1}) {
    *splits[1 - order] = std::min(*splits[1 - order], *splits[order] + signs.most_for_order(order));
    mixed[1 - order] = std::max(mixed[1 - order], mixed[order] - signs.most_for_order(order));
  }
}

}  // namespace headrace::deinterlace
