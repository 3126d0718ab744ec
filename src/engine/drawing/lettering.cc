#include "engine/drawing/canvas.h"

#include <ft2build.h>
#include FT_FREETYPE_H

#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/error.h"

// The font is in the program, so that pictures need no file.
asm(".pushsection .rodata\n"
    "label_font: .incbin \"" HEADRACE_FONT
    "\"\n"
    "label_font_end:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const FT_Byte label_font[], label_font_end[];

namespace headrace::pictures {
namespace {

void check_font(FT_Error code) {
  if (code != 0) throw Error("a label cannot be drawn: FreeType's error {}", code);
}

FT_Face open_font() {
  FT_Library library = nullptr;
  FT_Face face = nullptr;
  check_font(FT_Init_FreeType(&library));
  check_font(FT_New_Memory_Face(library, label_font, label_font_end - label_font, 0, &face));
  return face;
}

}  // namespace

Lettering draw_letters(std::string_view text, double capital_height) {
  constexpr double kCapitalsPerEm = 0.73;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  static FT_FaceRec* const face = open_font();
  check_font(FT_Set_Pixel_Sizes(face, 0, std::lround(capital_height / kCapitalsPerEm)));
  const auto glyph_of = [](unsigned char letter, int flags) {
    check_font(FT_Load_Char(face, letter < 128 ? letter : ' ', flags | FT_LOAD_TARGET_LIGHT));
    return face->glyph;
  };

  const int border = static_cast<int>(std::ceil(capital_height / 7));
  const int baseline = static_cast<int>(std::lround(capital_height)) + border;
  Lettering letters{{2 * border, baseline + static_cast<int>(capital_height * 3 / 7)},
                    baseline - static_cast<int>(std::ceil(capital_height / 2))};
  for (const char letter : text)
    letters.size.columns += static_cast<int>(glyph_of(letter, 0)->advance.x / 64);
  letters.cover.resize(letters.size.samples());

  int pen = border;
  for (const char letter : text) {
    const FT_GlyphSlotRec& glyph = *glyph_of(letter, FT_LOAD_RENDER);
    const FT_Bitmap& bitmap = glyph.bitmap;
    for (int row = 0; row < static_cast<int>(bitmap.rows); ++row) {
      for (int column = 0; column < static_cast<int>(bitmap.width); ++column) {
        const int x = pen + glyph.bitmap_left + column;
        const int y = baseline - glyph.bitmap_top + row;
        if (x < 0 || y < 0 || x >= letters.size.columns || y >= letters.size.rows) continue;
        float& cover = letters.cover[y * letters.size.columns + x];
        cover = std::max(cover, bitmap.buffer[row * bitmap.pitch + column] / 255.0F);
      }
    }
    pen += static_cast<int>(glyph.advance.x / 64);
  }
  return letters;
}

}  // namespace headrace::pictures
