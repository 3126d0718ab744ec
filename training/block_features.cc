// usage: headrace_block_features WIDTH HEIGHT < GREY-FRAMES > FEATURES
// Describes each block of each frame, as the search for a cadence sees it.

#include <cstdio>
#include <string>

#include "reference/content.h"

int main(int count, char** arguments) {
  using namespace headrace;
  if (count != 3) return 2;
  const PictureLayout layout{std::stoi(arguments[1]), std::stoi(arguments[2]), ColourModel::grey};
  test::Bytes picture(static_cast<size_t>(layout.width) * layout.height);
  reference::BlockDescriber describer(layout);
  while (std::fread(picture.data(), picture.size(), 1, stdin) == 1) {
    const auto blocks = describer.add(picture);
    if (std::fwrite(blocks.data(), sizeof blocks[0], blocks.size(), stdout) != blocks.size())
      return 1;
  }
}
