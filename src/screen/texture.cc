#include "screen/texture.h"

#include <bit>

#include "engine/colour.h"
#include "screen/packer.h"

namespace headrace::screen {
namespace {

// `places` has the rows of two affine maps, from the viewport to the luma and the chroma texture.
constexpr const char* kVertexShader = R"(
uniform vec4 places[4];
out vec2 luma_place;
out vec2 chroma_place;
void main() {
  vec4 corner = vec4(gl_VertexID & 1, gl_VertexID >> 1, 1, 0);
  luma_place = vec2(dot(places[0], corner), dot(places[1], corner));
  chroma_place = vec2(dot(places[2], corner), dot(places[3], corner));
  gl_Position = vec4(2 * corner.x - 1, 1 - 2 * corner.y, 0, 1);
}
)";

// The curves of PQ and HLG are BT.2100's. Light is counted in the reference white of 203 cd/m2.
constexpr const char* kFragmentShader = R"(
uniform sampler2DArray luma, chroma;
uniform int layer;
uniform vec4 weights[3];
in vec2 luma_place;
in vec2 chroma_place;
out vec4 colour;

vec3 light_of(vec3 signal) {
#if TRANSFER == 16
  vec3 root = pow(signal, vec3(1 / 78.84375));
  return 10000. / 203 * pow(max(root - .8359375, 0) / (18.8515625 - 18.6875 * root), vec3(6.277395));
#else
  vec3 scene = mix(signal * signal / 3, (exp((signal - .55991073) / .17883277) + .28466892) / 12,
                   step(.5, signal));
  return 1000. / 203 * pow(dot(scene, vec3(.2627, .678, .0593)), .2) * scene;
#endif
}

vec3 tone_mapped(vec3 signal) {
  const mat3 to_bt709 = mat3(1.6605, -.1246, -.0182, -.5876, 1.1329, -.1006, -.0728, -.0083, 1.1187);
  const float peak = 1000. / 203;
  vec3 light = max(to_bt709 * light_of(clamp(signal, 1e-6, 1)), 0);
  float most = max(light.r, max(light.g, light.b));
  return pow(light * (1 + most / (peak * peak)) / (1 + most), vec3(1 / 2.4));
}

// At under half their size, one interpolation would pass over samples.
vec2 value_at(sampler2DArray plane, vec2 place) {
#if SHRINKS
  vec2 pixel = fwidth(place);
  vec2 taps = clamp(ceil(pixel * textureSize(plane, 0).xy), 1, 8);
  vec2 sum = vec2(0);
  for (float y = .5; y < taps.y; ++y) {
    for (float x = .5; x < taps.x; ++x)
      sum += textureLod(plane, vec3(place + pixel * (vec2(x, y) / taps - .5), layer), 0).rg;
  }
  return sum / (taps.x * taps.y);
#else
  return texture(plane, vec3(place, layer)).rg;
#endif
}

void main() {
  vec4 samples = vec4(value_at(luma, luma_place).x, value_at(chroma, chroma_place), 1);
  vec3 rgb = vec3(dot(weights[0], samples), dot(weights[1], samples), dot(weights[2], samples));
#if TRANSFER != 0
  rgb = tone_mapped(rgb);
#endif
  colour = vec4(isnan(samples.x) ? vec3(0) : rgb, 1);
}
)";

using Vector = std::array<float, 4>;

GLuint make_program(const Gl& gl, const std::string& header) {
  const GLuint program = gl.create_program();
  for (const auto& [kind, text] : {std::pair(GL_VERTEX_SHADER, kVertexShader),
                                   std::pair(GL_FRAGMENT_SHADER, kFragmentShader)}) {
    const GLuint shader = gl.create_shader(kind);
    const std::array parts{header.c_str(), text};
    gl.shader_source(shader, parts.size(), parts.data(), nullptr);
    gl.compile_shader(shader);
    gl.attach_shader(program, shader);
  }
  gl.link_program(program);
  GLint is_linked = GL_FALSE;
  gl.program_value(program, GL_LINK_STATUS, &is_linked);
  if (is_linked == GL_FALSE) {
    std::array<char, 1024> log{};
    gl.program_log(program, log.size(), nullptr, log.data());
    throw Error("OpenGL cannot compile the shaders: {}", log.data());
  }
  gl.use_program(program);
  int unit = 0;
  for (const char* name : {"luma", "chroma"})
    gl.set_integer(gl.uniform_location(program, name), unit++);
  return program;
}

// How a texture stores it; and the parts of a texel, and their type, on the host.
std::tuple<GLint, GLenum, GLenum> gl_types_of(SampleType type, size_t plane) {
  const GLenum parts = plane == 0 ? GL_RED : GL_RG;
  if (type == SampleType::u8) return {plane == 0 ? GL_R8 : GL_RG8, parts, GL_UNSIGNED_BYTE};
  if (type == SampleType::u16) return {plane == 0 ? GL_R16 : GL_RG16, parts, GL_UNSIGNED_SHORT};
  return {GL_R32F, parts, GL_FLOAT};
}

size_t shown_planes(const StreamFormat& format) { return Packer::has_pairs(format) ? 2 : 1; }

// For the values that the shader reads, which for integers run from 0 to 1.
std::array<Vector, 3> weights_of(const Picture& picture) {
  const StreamFormat& format = *picture.format;
  if (!format.video) {
    const auto [black, white] = picture.levels;
    const Vector grey{static_cast<float>(1 / (white - black)), 0, 0,
                      static_cast<float>(black / (black - white))};
    return {grey, grey, grey};
  }
  const double largest = format.sample_type == SampleType::u8 ? UINT8_MAX : UINT16_MAX;
  const RgbWeights exact = rgb_weights(*format.video);
  std::array<Vector, 3> weights{};
  for (size_t part = 0; part < 3; ++part) {
    for (size_t i = 0; i < 4; ++i)
      weights[part][i] = static_cast<float>(exact[part][i] * (i < 3 ? largest : 1));
  }
  return weights;
}

std::array<Vector, 4> places_of(const Picture& picture, const Orientation& orientation) {
  using enum ChromaSiting;
  const StreamFormat& format = *picture.format;
  const VideoFormat video = format.video.value_or(VideoFormat());
  const ChromaSiting siting = video.siting;
  const Plane luma = format.planes.front();
  const Plane chroma = format.planes[shown_planes(format) - 1];
  std::array<Vector, 4> places{};
  for (const int shown_axis : {0, 1}) {
    const int edge = orientation.stored_edges.at(shown_axis);
    const bool is_across = edge % 2 == 0;
    const double length = is_across ? picture.part.width : picture.part.height;
    const double start =
        (is_across ? picture.part.left : picture.part.top) + (edge < 2 ? 0 : length);
    const double slope = edge < 2 ? length : -length;

    // Where a chroma sample lies among the luma samples that it stands for, from 0 to 1.
    const double site = is_across
                            ? (siting == centre || siting == top || siting == bottom ? 0.5 : 0)
                        : siting == top_left || siting == top       ? 0
                        : siting == bottom_left || siting == bottom ? 1
                                                                    : 0.5;
    const int step = 1 << (is_across ? video.layout.chroma_shift_x : video.layout.chroma_shift_y);
    const double covered = step * (is_across ? chroma.columns : chroma.rows);
    const double scale = (is_across ? luma.columns : luma.rows) / covered;
    const double offset = (0.5 - site) * (step - 1) / covered;

    Vector& in_luma = places.at(edge % 2);
    Vector& in_chroma = places.at(2 + edge % 2);
    in_luma.at(shown_axis) = static_cast<float>(slope);
    in_luma[2] = static_cast<float>(start);
    in_chroma.at(shown_axis) = static_cast<float>(slope * scale);
    in_chroma[2] = static_cast<float>(start * scale + offset);
  }
  return places;
}

}  // namespace

Texture::Texture(const Gl& gl) : gl_(gl) {
  gl_.make_textures(planes_.size(), planes_.data());
  for (size_t plane = 0; plane < planes_.size(); ++plane) {
    bind(plane);
    for (const GLenum axis : {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T})
      gl_.texture_parameter(GL_TEXTURE_2D_ARRAY, axis, GL_CLAMP_TO_EDGE);
  }
}

void Texture::bind(size_t plane) const {
  gl_.active_texture(GL_TEXTURE0 + plane);
  gl_.bind_texture(GL_TEXTURE_2D_ARRAY, planes_.at(plane));
}

void Texture::try_sharing(SideQueue& queue) {
  allocate(std::make_shared<StreamFormat>(make_array_format(SampleType::u8, {16, 16})), 1, &queue);
}

void Texture::allocate(std::shared_ptr<const StreamFormat> format, int layers, SideQueue* queue) {
  shared_.reset();
  format_ = std::move(format);
  layers_ = layers;
  std::vector<SharedTextures::Plane> planes;
  for (size_t plane = 0; plane < shown_planes(*format_); ++plane) {
    const auto [columns, rows] = format_->planes[plane];
    bind(plane);
    const auto [stored, parts, type] = gl_types_of(format_->sample_type, plane);
    gl_.texture_image(GL_TEXTURE_2D_ARRAY, 0, stored, columns, rows, layers, 0, parts, type,
                      nullptr);
    if (gl_.error() != GL_NO_ERROR) {
      GLint most = 0;
      gl_.get_integer(GL_MAX_TEXTURE_SIZE, &most);
      throw Error(
          "OpenGL cannot hold pictures of {}x{}; a side may be at most {}, if memory allows",
          columns, rows, most);
    }
    // An array's values are each to be seen as they are.
    for (const GLenum filter : {GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER})
      gl_.texture_parameter(GL_TEXTURE_2D_ARRAY, filter, format_->video ? GL_LINEAR : GL_NEAREST);
    planes.push_back({planes_.at(plane), format_->plane_offset(plane),
                      (plane + 1) * columns * sample_bytes(format_->sample_type),
                      static_cast<size_t>(rows)});
  }
  if (queue != nullptr) shared_ = queue->share(planes);
}

void Texture::load(std::span<const Picture* const> pictures, SideQueue* queue) {
  const Picture& first = *pictures.front();
  if (first.format != format_ || std::ssize(pictures) > layers_) {
    allocate(first.format, static_cast<int>(std::bit_ceil(pictures.size())),
             first.samples->on_device ? queue : nullptr);
  }
  if (shared_) {
    std::vector<Address> places;
    for (const Picture* picture : pictures) places.push_back(picture->samples->address());
    return shared_->fill(places);
  }
  for (size_t plane = 0; plane < shown_planes(*format_); ++plane) {
    const auto [columns, rows] = format_->planes[plane];
    bind(plane);
    const auto [stored, parts, type] = gl_types_of(format_->sample_type, plane);
    gl_.texture_part(GL_TEXTURE_2D_ARRAY, 0, 0, 0, 0, columns, rows, 1, parts, type,
                     first.samples->on_host.data() + format_->plane_offset(plane));
  }
}

GLuint Texture::program(bool shrinks) {
  const int transfer = format_->video.value_or(VideoFormat()).transfer;
  const std::string header =
      fmt::format("#version 140\n#define TRANSFER {}\n#define SHRINKS {:d}\n",
                  transfer == h273::kPq || transfer == h273::kHlg ? transfer : 0, shrinks);
  if (!programs_.contains(header)) programs_[header] = make_program(gl_, header);
  return programs_[header];
}

void Texture::draw(const Picture& picture, int index, Plane size, const Orientation& orientation) {
  const Plane stored = format_->planes.front();
  if (orientation.swaps_sides()) std::swap(size.columns, size.rows);
  const GLuint chosen = program(2 * size.columns < stored.columns * picture.part.width ||
                                2 * size.rows < stored.rows * picture.part.height);
  gl_.use_program(chosen);
  for (size_t plane = 0; plane < planes_.size(); ++plane) bind(plane);
  const std::array<Vector, 4> places = places_of(picture, orientation);
  const std::array<Vector, 3> weights = weights_of(picture);
  gl_.set_vectors(gl_.uniform_location(chosen, "places"), places.size(), places[0].data());
  gl_.set_vectors(gl_.uniform_location(chosen, "weights"), weights.size(), weights[0].data());
  gl_.set_integer(gl_.uniform_location(chosen, "layer"), index);
  gl_.draw_arrays(GL_TRIANGLE_STRIP, 0, 4);
}

}  // namespace headrace::screen
