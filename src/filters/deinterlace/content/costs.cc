#include "filters/deinterlace/content/cadence.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <utility>

namespace headrace::deinterlace {
namespace {

// log2(1 + votes) as a cost, straight between powers of two. The votes of one frame are far from
// independent.
int bits_of(int votes) {
  const auto value = static_cast<unsigned>(std::max(votes, 0) + 1);
  const int whole = 31 - std::countl_zero(value);
  return whole * kBit + static_cast<int>((value * kBit >> whole) - kBit);
}

// What noise alone may cast.
int stray_votes(int blocks) { return 2 + blocks / 256; }

bool is_across(int weave) { return weave == kWeaveTopFirst || weave == kWeaveBottomFirst; }

int other_across(int weave) { return weave == kWeaveTopFirst ? kWeaveBottomFirst : kWeaveTopFirst; }

// A fade by whole frames combs the weaves across them, in film and video alike.
int combed_by_motion(const Evidence& evidence, int weave) {
  const int faint = evidence.faint[weave];
  const int blocks = faint + (evidence.combed[weave] - faint) / kStrongVote;
  const int faded = is_across(weave) ? std::min(std::abs(evidence.brightening), blocks) : 0;
  return blocks == 0
             ? 0
             : static_cast<int>(int64_t{evidence.combed[weave]} * (blocks - faded) / blocks);
}

// The two weaves that share a field with this one, the less combed first.
std::pair<int, int> rivals_of(const Evidence& evidence, int weave) {
  const int one = is_across(weave) ? kWeaveBefore : kWeaveTopFirst;
  const int other = is_across(weave) ? kWeaveNow : kWeaveBottomFirst;
  return evidence.combed[one] <= evidence.combed[other] ? std::pair(one, other)
                                                        : std::pair(other, one);
}

// How far the weave is combed beyond what a true picture may be. Fine detail and compression comb
// film a little, the more so the more a wrong weave is combed. `like_video` says that in
// video the two would be combed alike, which leaves more room.
int cost_of_combing(const Evidence& evidence, int weave, int wrong, bool like_video, int blocks) {
  const int excused =
      stray_votes(blocks) + std::max({evidence.clean[weave] / 4, evidence.combed[wrong] / 12,
                                      like_video ? combed_by_motion(evidence, wrong) / 3 : 0});
  const int excess = evidence.combed[weave] - excused;
  // Two frames have different errors from compression, so faint combing across them proves little.
  constexpr int kMaxDoubt = 3 * kBit;
  const int sure = excess - (is_across(weave) ? evidence.faint[weave] : 0);
  const int doubt = std::min(bits_of(excess - evidence.combed[wrong] / 4), kMaxDoubt);
  return std::max(2 * bits_of(sure) + 3 * bits_of(sure / 16), doubt);
}

// How many votes say that the weave is one picture, beyond those that say it is not.
int agreement_of(const Evidence& evidence, int weave, int better) {
  // Fields that also fit across the frames are only still, or scroll by one row a frame.
  const int ambiguous = is_across(weave) ? evidence.clean[other_across(weave)]
                                         : std::max(evidence.clean[kWeaveTopFirst],
                                                    evidence.clean[kWeaveBottomFirst]);
  const int combed = evidence.combed[weave];
  const int doubtful = is_across(weave) ? evidence.faint[weave] : 0;
  const int contrast = std::max(combed_by_motion(evidence, better) / 3 - 4 * combed / 3, 0);
  return evidence.clean[weave] + contrast - doubtful / 2 - 2 * (combed - doubtful + ambiguous);
}

// Combing shows wherever it is, while deinterlaced film is only softer. So combing that persists
// outweighs any amount of agreement, and so does much of it in one frame.
PairCosts weigh_pair(const Evidence& evidence, int weave, int blocks) {
  const auto [better, worse] = rivals_of(evidence, weave);
  // Beside a repeated field, the better rival is the same picture.
  const int wrong = 2 * evidence.clean[better] > evidence.clean[weave] ? worse : better;
  const bool like_video = wrong == better && !is_across(weave);
  const int teeth = std::max(evidence.toothed[weave] - evidence.toothed[wrong] / 64, 0);
  const int agreement = agreement_of(evidence, weave, better) - kStrongVote * teeth;
  constexpr int kMaxApart = 4 * kBit;
  return {
      .together = cost_of_combing(evidence, weave, wrong, like_video, blocks) + 5 * bits_of(teeth),
      .apart = std::min(bits_of(agreement), kMaxApart)};
}

}  // namespace

bool FrameCosts::has_evidence() const {
  const auto is_telling = [](PairCosts pair) { return pair.together + pair.apart > kBit; };
  return is_telling(own) || is_telling(across[0]) || is_telling(across[1]) ||
         order[0] + order[1] > kBit;
}

void FrameCosts::forgive_unavoidable_combing() {
  const int least = std::min({own.together, across[0].together, across[1].together});
  for (PairCosts* pair : {&own, &across[0], &across[1]}) pair->together -= least;
}

FrameCosts weigh(const Evidence& evidence, const Evidence& next, int blocks) {
  // Beside a scene cut any weave looks clean, so a frame is judged against both of its neighbours.
  const PairCosts backward = weigh_pair(evidence, kWeaveNow, blocks);
  const PairCosts forward = weigh_pair(next, kWeaveBefore, blocks);
  FrameCosts costs{.own = {std::max(backward.together, forward.together),
                           std::max(backward.apart, forward.apart)}};
  if (costs.own.together > std::min(backward.together, forward.together) + 8 * kBit)
    costs.own.apart = 0;

  const std::array votes{evidence.top_first, evidence.bottom_first};
  for (const int order : {0, 1}) {
    constexpr int kMaxOrder = 4 * kBit;
    const int against = votes[1 - order] - 2 * votes[order] - stray_votes(blocks);
    // Fields that are out of register can seem to have an order, but then the combing disagrees.
    const int weave = order == 0 ? kWeaveTopFirst : kWeaveBottomFirst;
    if (evidence.combed[weave] >= evidence.combed[other_across(weave)])
      costs.order[order] = std::min(bits_of(against), kMaxOrder);

    // Video can move too slowly to comb, but where much moves, film has clean blocks.
    constexpr int kMaxUnproven = 2 * kBit;
    costs.across[order] = weigh_pair(evidence, weave, blocks);
    const int unproven = (votes[order] - votes[1 - order]) / 32 - 4 * evidence.clean[weave];
    costs.across[order].together += std::min(bits_of(unproven), kMaxUnproven);
  }
  return costs;
}

}  // namespace headrace::deinterlace
