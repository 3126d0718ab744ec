#include "fuzz/seeds.h"

#include <fmt/format.h>

#include <algorithm>

namespace headrace::fuzz {
namespace {

std::string little_endian(uint64_t number, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(number >> 8 * i);
  return text;
}

std::string riff_chunk(std::string_view name, std::string_view content) {
  return fmt::format("{}{}{}", name, little_endian(content.size(), 4), content);
}

}  // namespace

std::string npy_file(std::string_view descr, std::string_view shape, std::string_view values,
                     bool is_fortran_order) {
  const std::string text = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n",
                                       descr, is_fortran_order ? "True" : "False", shape);
  return fmt::format("\x93NUMPY{}{}{}{}", little_endian(1, 2), little_endian(text.size(), 2), text,
                     values);
}

std::string npz_member(std::string_view name, std::string_view shape,
                       const std::vector<int8_t>& values) {
  return fmt::format("{}{}:{}", kMemberMark, name,
                     npy_file("|i1", shape, std::string(values.begin(), values.end())));
}

std::string npz_start(std::string_view format, int8_t rows, int8_t columns) {
  return fmt::format("{}format:{}{}", kMemberMark, npy_file("|S3", "", format),
                     npz_member("shape", "2,", {rows, columns}));
}

std::string wave_file(std::string_view chunks, std::string_view samples) {
  const std::string layout = little_endian(1, 2) + little_endian(2, 2) + little_endian(8000, 4) +
                             little_endian(32'000, 4) + little_endian(4, 2) + little_endian(16, 2);
  return riff_chunk("RIFF", fmt::format("WAVE{}{}{}", riff_chunk("fmt ", layout), chunks,
                                        riff_chunk("data", samples)));
}

std::vector<std::string> y4m_seeds() {
  return {"YUV4MPEG2 W2 H2 F30000:1001 It A10:11 C420mpeg2\nFRAME\nabcdefFRAME\nghijkl",
          "YUV4MPEG2 W1 H2 Im Cmono12 XCOLORRANGE=FULL\nFRAME ITii\nabcdFRAME I1pp\nefgh",
          "YUV4MPEG2 W1 H1 F25:1 C444alpha\nFRAME\nabcdlostFRAME\nefghFRAME\nijkl"};
}

std::vector<std::string> npy_seeds() {
  const std::string values = "abcdefghijklmnopqrstuvwx";
  return {npy_file("<u2", "2, 3, 2", values), npy_file(">f4", "3L, 1L, 2L", values, true),
          npy_file("|b1", "4, 6", values), npy_file("<f8", "1, 3", values, true)};
}

std::vector<std::string> mrc_seeds() {
  const auto file = [](uint64_t mode, uint64_t space_group, bool is_big_endian = false) {
    std::string bytes(1024, '\0');
    // By the word: the lengths, the intervals, the cell, the axes and an extended header.
    for (const auto& [word, value] :
         std::initializer_list<std::pair<size_t, uint64_t>>{{0, 3},
                                                            {1, 1},
                                                            {2, 4},
                                                            {3, mode},
                                                            {7, 3},
                                                            {8, 1},
                                                            {9, 2},
                                                            {10, 0x40400000},
                                                            {11, 0x40400000},
                                                            {16, 2},
                                                            {17, 1},
                                                            {18, 3},
                                                            {22, space_group},
                                                            {23, 2}}) {
      std::string number = little_endian(value, 4);
      if (is_big_endian) std::ranges::reverse(number);
      bytes.replace(4 * word, 4, number);
    }
    return bytes.replace(152, 4, "IMOD") + std::string(50, 'a');
  };
  return {file(0, 0), file(2, 1, true), file(12, 401), file(16, 0), file(101, 0)};
}

std::vector<std::string> cbf_seeds() {
  const auto file = [](std::string_view fields, const std::string& values) {
    return fmt::format(
        "###CBF\n# Detector: PILATUS\n# Pixel_size 172e-6 m x 172e-6 m\n"
        "--CIF-BINARY-FORMAT-SECTION--\n{}\nX-Binary-Size: {}\nX-Binary-Size-Second-Dimension: 2\n"
        "X-Binary-Size-Fastest-Dimension: 2\n\n\x0c\x1a\x04\xd5{}",
        fields, values.size(), values);
  };
  const std::string wide = "\x80" + little_endian(0x8000, 2);
  return {file("conversions=x-CBF_BYTE_OFFSET\nX-Binary-Element-Type: signed 32-bit integer",
               "a\x80zz" + wide + "cccc" + wide + little_endian(1U << 31, 4) + "dddddddd"),
          file("X-Binary-Element-Type: unsigned 8-bit integer\n"
               "Content-MD5: 4vxxTEcn7pOV8yTNLn8zHw==",
               "abcd")};
}

std::vector<std::string> zarr_seeds() {
  const std::string chunk = '\0' + std::string(24, 'a');
  return {R"({"zarr_format":2,"shape":[3,4,5],"chunks":[2,2,3],"dtype":">f2","order":"F",
"fill_value":"NaN","filters":[{"id":"shuffle","elementsize":2}],"compressor":null})" +
              chunk,
          R"({"zarr_format":3,"shape":[3,4,5],"data_type":"uint16","fill_value":0,
"dimension_names":["t","y","x"],"chunk_key_encoding":"default",
"chunk_grid":{"name":"regular","configuration":{"chunk_shape":[2,2,3]}},
"codecs":[{"name":"sharding_indexed","configuration":{"chunk_shape":[2,2,3],"index_codecs":["bytes"],
"codecs":[{"name":"transpose","configuration":{"order":[1,2,0]}},"bytes"]}}]})" +
              chunk + little_endian(0, 8) + little_endian(24, 8)};
}

std::vector<std::string> edf_seeds() {
  const std::string block =
      "{\nDim_1 = 2 ;\nDim_2 = 1 ;\nDataType = SignedShort ;\nByteOrder = LowByteFirst ;\n}\nabcd";
  // One stored deflate block, with zlib's header and checksum.
  const std::string packed = "\x78\x01\x01" + little_endian(0xfffb0004, 4) + "abcd\x03\xd8\x01\x8b";
  return {
      block + block + block,
      "{\nEDF_DataFormatVersion = 2.42 ;\nDim_1 = 4 ;\nDataType = UnsignedByte ;\nDummy = 97 ;\n"
      "PSize_1 = 1e-4 ;\nPSize_2 = 0.1 mm ;\n}\n{\nDim_3 = 2 ;\n}\nabcdefgh"
      "{\nEDF_DataBlockID = 1.Image.Error ;\n}\nabcd{\nCompression = Z ;\nSize = 15 ;\n}\n" +
          packed};
}

std::vector<std::string> description_seeds() {
  return {
      "ImageJ=1.54\nimages=12\nchannels=2\nslices=3\nframes=2\nmode=composite\nunit=nm\nspacing="
      "2\n",
      R"({"shape": [5, 2, 3, 4], "axes": "TCYX", "spacing": 2, "unit": "um"})",
      R"(<OME><Image><Pixels DimensionOrder="XYCZT" SizeC="6" SizeZ="1" SizeT="4")"
      R"( PhysicalSizeX="2" PhysicalSizeY="3" PhysicalSizeYUnit="nm">)"
      R"(<Channel SamplesPerPixel="3"/></Pixels></Image></OME>)"};
}

std::vector<std::string> chunk_seeds() {
  const std::string values(64, 'a');
  const auto big_endian = [](uint64_t number, int bytes) {
    const std::string text = little_endian(number, bytes);
    return std::string(text.rbegin(), text.rend());
  };
  // An LZ4 block of 15 + 49 literals, in the frame that LZ4's filter and bitshuffle share.
  const std::string block = "\xF0\x31" + values;
  return {values, big_endian(64, 8) + big_endian(64, 4) + big_endian(block.size(), 4) + block};
}

std::vector<std::string> npz_seeds() {
  const std::string data = npz_member("data", "3,", {5, 6, 7});
  const std::string lines =
      npz_member("indptr", "3,", {0, 1, 3}) + npz_member("indices", "3,", {1, 0, 1});
  return {npz_start("csr", 2, 3) + data + lines,
          npz_start("csc", 3, 2) + data + lines,
          npz_start("bsr", 2, 4) + npz_member("data", "3, 1, 2", {1, 2, 3, 4, 5, 6}) + lines,
          npz_start("coo", 2, 3) + data + npz_member("coords", "2, 3", {0, 1, 1, 2, 0, 1}),
          npz_start("coo", 2, 3) + data + npz_member("row", "3,", {0, 1, 1}) +
              npz_member("col", "3,", {2, 0, 1}),
          npz_start("dia", 2, 2) + npz_member("data", "2, 2", {1, 2, 3, 4}) +
              npz_member("offsets", "2,", {0, -1})};
}

std::vector<std::string> wave_seeds() {
  return {wave_file("", "abcdefgh"), wave_file(riff_chunk("JUNK", "none"), "abcdefghijkl")};
}

std::vector<std::string> geometry_seeds() {
  return {"0.5,0,0\n-0.5,1e-1,0\n",
          "My array\r\nName;X (mm);Y (mm)\r\nleft;\"1,5\";2\r\nb;3;4\r\n",
          "# n x y z\n1\t0\t0\t0\n2\t1\t0\t0\n",
          "channel,z,y,pos_x_cm\n1,0,0,1\n2,0,1,0\n",
          "# positions in cm\nname,x,y\n\"front\nleft\",1.5,2 # by the door\nb,3,4\n",
          "x y\n[in] [in]\n1 in 2 in\n3 4\n",
          R"(<?xml version="1.0"?><MicArray><pos x="1" y="0,5" Z="0"/></MicArray>)",
          R"(<MicArray unit="mm"><!-- in mm --><pos x="1 mm" y="2" z="0" units="mm"/></MicArray>)"};
}

std::vector<std::string> calibration_seeds() {
  return {"0.98\n1.02\n", "1;0,5\n2;1,5\n3;1\n", "1 2 3",
          R"(<Calib><pos Name="a" factor="2"/></Calib>)"};
}

std::vector<std::string> crop_seeds() {
  using namespace std::string_literals;
  const auto words = [](std::initializer_list<char> values) {
    std::string bytes;
    for (const char value : values) bytes += std::string(3, '\0') + value;
    return bytes;
  };
  return {"\x16\x54\xAE\x6B\x8E\xAE\x8C\xE0\x8A\xB0\x81\x40\xBA\x81\x60\x54\xBB\x81\x20",
          words({40}) + "clap" + words({64, 1, 64, 1, 0, 1, 16, 1}),
          "\x06\x0E\x2B\x34\x02\x53\x01\x01\x0D\x01\x01\x01\x01\x01\x28\0\x0F"
          "\x32\x02\0\x01\x60\x32\x08\0\x01\x50\x32\x09\0\x01\x40"s};
}

std::vector<std::string> audio_frame_seeds() {
  std::string stream;
  for (const auto& [header, size] : {std::pair<std::string, size_t>{"\xFF\xFD\x14\xC0", 96},
                                     {"\x0B\x77\x01\x01\x01\x40\x40", 128},
                                     {"\xFF\xF1\x4C\x80\x02\x1F", 16},
                                     {"\x56\xE0\x0D\x20", 16}}) {
    for (int frame = 0; frame < 4; ++frame) stream += header + std::string(size - header.size(), 1);
  }
  return {stream};
}

std::vector<std::string> bitstream_seeds() {
  using namespace std::string_literals;
  const std::string start = "\0\0\1"s;
  const std::string slice = "\x65\x88\x84\0\0\3\1"s + std::string(20, 0) + "\x80";
  return {// MPEG-2's sequence header, picture header and slice.
          start + "\xB3\x2D\x02\x40\x23" + start + "\0\0\x0F\xFF"s + start + "\x01\x12",
          // MPEG-4's video object layer, and a picture.
          start + "\x20\x00\x84\x40\x06\x68\x50\x20\xF0\xB3"s + start + "\xB6\x10",
          // H.264 by start codes, and by lengths of four bytes.
          start + "\x67\x64\0\x1E\xAC"s + start + "\x68\xEE" + start + slice,
          "\0\0\0\2\x68\xEE\0\0\0"s + static_cast<char>(slice.size()) + slice,
          // The configuration records of H.264 and HEVC.
          "\1\x64\0\x1E\xFD\xE0"s, std::string(21, 1) + "\x0F\0"s};
}

std::vector<std::string> preset_seeds() {
  return {"line:4:0.1", "circle:8:1e-1", "grid:2x3:0.05", "respeaker"};
}

std::vector<std::string> region_file_seeds() {
  return {R"({"version": 1, "size": [64, 48], "watch": [[[3, 1], [60, 1.5], [40, 48]]]})",
          "// mine\n"
          R"({"Ignore": [[[0, 0], [20, 6]]], "watch": []})"};
}

std::vector<std::string> region_flag_seeds() {
  return {"10,20 30,20 30,40.5", "[(2; 3), (4e1; +30)]"};
}

std::vector<std::string> scene_seeds() {
  return {R"({"version": 1, "time_step": 0.01, "viscosity": 1, "lid_speed": 1, "walls": "no-slip",
              "buoyancy": 1, "weight": 0, "confinement": 2, "fading": 0, "cooling": 1, "swirl": 0})",
          R"({"emitters": [{"position": [0.3, 0.1], "radius": 0.05, "velocity": [0.4, 0.6, 0],
                            "density": 1, "heat": -1, "flicker": 0, "until": 2}],
              "obstacles": [{"size": [0.3, 0.04]}]})"};
}

std::vector<std::string> expression_seeds() {
  return {"(in(x,y) - dark(x % 2, y % 2)) * gain + past(2,x,y) ** 2",
          "x % 2 == 0 && !isnan(bilinear(in, x / 2.f, y)) ? clamp(frame << 3, 0, 0xFFL) : -pi",
          "where(y >= height, linear(ramp, 1e-1), (long)pow(abs(~x | 5), min(1, inf)))"};
}

std::vector<std::string> kernel_seeds() {
  return {R"(param int reach = 1; param real gain; history 3; state real mean[2] = in(x, y);
const real w[][2] = {{1, 2}, {3, 4}}; /* weights */
void swap(real v[], int i) { real t = v[i]; v[i] = v[i + 1]; v[i + 1] = t; }
real pixel(int x, int y) {
  real v[2 * reach + 1] = {0};
  for (int k = 0; k <= 2; ++k) v[k] += past(k, x, y) * w[k][1];
  if (v[0] > v[1]) swap(v, 0); else mean[1] /= 2;
  return v[0];  // the least
})",
          R"(static double half(const long n) { return n >> 1; }
float pixel() {
  int i = 9, j; bool is_odd = false;
  do { i--; if (i & 1) continue; } while (i > 0);
  while (true) { j ^= 3; break; }
  return half(j);
})"};
}

}  // namespace headrace::fuzz
