#include "io/media/demuxing/demuxer.h"

extern "C" {
#include <libavutil/avstring.h>
}

#include <utility>

#include "base/error.h"
#include "base/names.h"

namespace headrace::media {
namespace {

// These are refused by name, since most of them open things without asking `io_open`.
constexpr const char* kPlaylistFormats = "concat,dash,hls,imf,sdp,vobsub";
constexpr const char* kScriptFormats = "avisynth,vapoursynth";

constexpr const char* kLocalProtocols = "bluray,fd,file,pipe";
constexpr const char* kFollowedProtocols =
    "crypto,data,file,ftp,http,httpproxy,https,rtmp,rtmps,rtp,srt,srtp,tcp,tls,udp";

thread_local bool has_refused_link = false;

int refuse_link(AVFormatContext* container, AVIOContext**, const char* url, int, AVDictionary**) {
  // MLV asks for its next part whether or not there is one.
  if (av_match_name("mlv", container->iformat->name) == 0 || avio_check(url, 0) >= 0)
    has_refused_link = true;
  return AVERROR(EPERM);
}

bool is_one_of(const AVInputFormat* format, const char* names) {
  return av_match_name(format->name, names) != 0;
}

// Null if the URL's scheme does not settle it, as RTSP's does.
const AVInputFormat* format_of_scheme(const std::string& url) {
  const AVProbeData no_bytes{.filename = url.c_str()};
  int min_score = AVPROBE_SCORE_RETRY;
  return av_probe_input_format2(&no_bytes, 0, &min_score);
}

int probe_format(AVIOContext* bytes, const std::string& url, bool is_remote,
                 const AVInputFormat*& format) {
  const int status = av_probe_input_buffer2(bytes, &format, url.c_str(), nullptr, 0, 0);
  if (status != AVERROR_INVALIDDATA || is_remote) return status;
  // libav knows HLS only under its usual extension, which a pipe lacks.
  return av_probe_input_buffer2(bytes, &format, "unnamed.m3u8", nullptr, 0, 0);
}

void confine_to_network(const AVInputFormat* format, Dictionary& options) {
  if (is_one_of(format, kScriptFormats))
    throw Error("is a script, which could open any file here; it is not run from a URL");
  // Older releases of this demuxer ignore the lists of protocols. These are its local files.
  if (is_one_of(format, "dash")) options.set("allowed_extensions", "");
}

void allow_links(Dictionary& options) {
  options.set("protocol_whitelist", kFollowedProtocols);
  options.set("safe", "0");  // concat's absolute names
}

void forbid_links(AVFormatContext& container, const AVInputFormat* format, Dictionary& options) {
  if (is_one_of(format, kPlaylistFormats) || is_one_of(format, kScriptFormats)) {
    throw Error("is a list of other files or URLs ({}); if you trust it, add --follow-links",
                format->name);
  }
  container.io_open = refuse_link;
  options.set("protocol_whitelist", "none");
}

int read_pipe(void* input, uint8_t* buffer, int size) {
  try {
    const size_t count =
        static_cast<ByteInput*>(input)->read_some(std::as_writable_bytes(std::span(buffer, size)));
    return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
  } catch (const Error&) {
    return AVERROR(EIO);
  }
}

}  // namespace

std::string file_url(const std::string& name) {
  return "file:" + (name == kPipeName ? "/dev/stdin" : name);
}

ByteReader make_pipe_reader(ByteInput& input) { return make_byte_reader(&input, read_pipe); }

int open_input(AVFormatContext*& container, const std::string& url, Dictionary& options,
               bool follows_links) {
  std::unique_ptr<AVFormatContext, Free<avformat_free_context>> unopened(
      std::exchange(container, nullptr));
  const bool is_remote = unopened->pb == nullptr &&
                         av_match_name(avio_find_protocol_name(url.c_str()), kLocalProtocols) == 0;
  const auto shut_out_files = [&] {
    if (is_remote) options.set("protocol_blacklist", kLocalProtocols);
  };

  // The format must be known before its demuxer runs, so libav's first two steps are taken here.
  const AVInputFormat* format = is_remote ? format_of_scheme(url) : nullptr;
  std::unique_ptr<AVIOContext, FreeThrough<avio_closep>> bytes;
  if (format == nullptr && unopened->pb == nullptr) {
    shut_out_files();
    const int status = avio_open2(&unopened->pb, url.c_str(), AVIO_FLAG_READ,
                                  &unopened->interrupt_callback, options.address());
    if (status < 0) return status;
    bytes.reset(unopened->pb);
  }
  if (format == nullptr) {
    if (const int status = probe_format(unopened->pb, url, is_remote, format); status < 0)
      return status;
  }

  shut_out_files();
  if (is_remote) {
    confine_to_network(format, options);
  } else {
    // Otherwise MOV drops a track that lies elsewhere, and there would be no request to refuse.
    options.set("enable_drefs", "1");
    options.set("use_absolute_path", "1");
    follows_links ? allow_links(options) : forbid_links(*unopened, format, options);
  }

  has_refused_link = false;
  container = unopened.release();
  const int status = avformat_open_input(&container, url.c_str(), format, options.address());
  if (has_refused_link) {
    avformat_close_input(&container);
    throw Error("keeps its data in other files; if you trust it, add --follow-links");
  }
  if (status >= 0 && bytes) {
    // The container closes them from now on.
    container->pb = bytes.release();
    container->flags &= ~AVFMT_FLAG_CUSTOM_IO;
  }
  return status;
}

}  // namespace headrace::media
