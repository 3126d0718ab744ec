#include "engine/drawing/lettering.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <map>

#include "base/number_text.h"

namespace headrace::pictures {
namespace {

using Spot = std::complex<double>;

// A stroke is pairs of digits, x and then y upwards. The base line is at 2, small letters reach 7
// and capitals 9. After a ~, the inner corners are rounded.
const std::map<char, std::string_view>& strokes_by_letter() {
  // clang-format off
  static const std::map<char, std::string_view> strokes{
      {'0', "~294942020929"}, {'1', "173932"}, {'2', "~070949462402 0242"},
      {'3', "~0819494616 ~1646421203"}, {'4', "32390444"}, {'5', "490906 ~061747421203"},
      {'6', "~3909040242461604"}, {'7', "094912"}, {'8', "~264649090626 ~264642020626"},
      {'9', "~1242474909053547"}, {'.', "0202"}, {',', "1201"}, {':', "0202 0606"}, {'-', "0535"},
      {'+', "0545 2327"}, {'=', "0444 0747"}, {'(', "~29070321"}, {')', "~09272301"},
      {'a', "~17474542 ~4505023243"}, {'b', "0902 ~061747421203"}, {'c', "~463707023243"},
      {'d', "4942 ~463707023243"}, {'e', "0545 ~4547070242"}, {'f', "~39191712 0737"},
      {'g', "~47424010 ~463707023243"}, {'h', "0902 ~0617474542"}, {'i', "0702 0909"},
      {'j', "~17111000 1919"}, {'k', "0902 370442"}, {'l', "0902"},
      {'m', "0702 ~0617373532 ~3647676562"}, {'n', "0702 ~0617474542"}, {'o', "~274742020727"},
      {'p', "0700 ~061747421203"}, {'q', "4740 ~463707023243"}, {'r', "0702 ~051737"},
      {'s', "~3707052545 ~25454202"}, {'t', "~19131232 0737"}, {'u', "4742 ~0704023243"},
      {'v', "072247"}, {'w', "0712375267"}, {'x', "0742 0247"}, {'y', "0722 471000"},
      {'z', "07470242"}, {'A', "023962 1454"}, {'B', "0902 ~0939494606 ~06565202"},
      {'C', "~584909024253"}, {'D', "0902 ~09595202"}, {'E', "49090242 0636"},
      {'H', "0902 5952 0656"}, {'I', "0902"}, {'L', "090242"}, {'M', "0209336962"},
      {'N', "02095259"}, {'R', "0902 ~09494505 2542"}, {'S', "~4839090626 ~2646421203"},
      {'U', "~090402525459"}, {'V', "093269"}};
  // clang-format on
  return strokes;
}

// Parabolas from the middle of one side to the middle of the next.
std::vector<Spot> rounded(const std::vector<Spot>& corners) {
  std::vector<Spot> path{corners.front()};
  for (size_t i = 1; i + 1 < corners.size(); ++i) {
    const Spot from = path.back();
    const Spot to = i + 2 == corners.size() ? corners.back() : (corners[i] + corners[i + 1]) / 2.0;
    for (const double t : {0.25, 0.5, 0.75, 1.0})
      path.push_back((1 - t) * (1 - t) * from + 2 * t * (1 - t) * corners[i] + t * t * to);
  }
  return path;
}

void draw_line(Lettering& letters, Spot from, Spot to, double half_width) {
  const auto span = [&](double a, double b, int size) {
    return std::pair(std::max(0, static_cast<int>(std::min(a, b) - half_width - 1)),
                     std::min(size, static_cast<int>(std::max(a, b) + half_width + 2)));
  };
  const auto [left, right] = span(from.real(), to.real(), letters.size.columns);
  const auto [top, bottom] = span(from.imag(), to.imag(), letters.size.rows);
  for (int y = top; y < bottom; ++y) {
    for (int x = left; x < right; ++x) {
      const Spot offset = Spot(x, y) - from;
      const double along = from == to ? 0 : std::clamp((offset / (to - from)).real(), 0.0, 1.0);
      const double distance = std::sqrt(std::norm(offset - along * (to - from)));
      float& cover = letters.cover[y * letters.size.columns + x];
      cover = std::max(cover, static_cast<float>(std::min(half_width + 0.5 - distance, 1.0)));
    }
  }
}

}  // namespace

Lettering draw_letters(std::string_view text, double capital_height) {
  constexpr double kGap = 2;
  const double unit = capital_height / 7;
  std::vector<std::vector<Spot>> paths;
  double pen = 1;
  for (const char letter : text) {
    const auto found = strokes_by_letter().find(letter);
    // Digits are all as wide, so that a running number stands still.
    double width = letter >= '0' && letter <= '9' ? 4 : letter == ' ' ? 1 : 0;
    for (std::string_view stroke :
         split(found == strokes_by_letter().end() ? "" : found->second, " ")) {
      const bool is_rounded = stroke.starts_with('~');
      std::vector<Spot> corners;
      for (size_t i = is_rounded ? 1 : 0; i + 1 < stroke.size(); i += 2) {
        width = std::max<double>(width, stroke[i] - '0');
        corners.push_back(Spot(pen + (stroke[i] - '0'), 10 - (stroke[i + 1] - '0')) * unit);
      }
      paths.push_back(is_rounded ? rounded(corners) : corners);
    }
    pen += width + kGap;
  }
  Lettering letters{{static_cast<int>(pen * unit), static_cast<int>(11 * unit) + 1},
                    static_cast<int>(4.5 * unit)};
  letters.cover.resize(letters.size.samples());
  for (const std::vector<Spot>& path : paths) {
    for (size_t i = 1; i < path.size(); ++i)
      draw_line(letters, path[i - 1], path[i], (path[i - 1] == path[i] ? 0.65 : 0.42) * unit);
  }
  return letters;
}

}  // namespace headrace::pictures
