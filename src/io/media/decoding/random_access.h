#pragma once

#include <list>
#include <map>
#include <vector>

#include "io/media/decoding/bitstream.h"

namespace headrace::media {

// Finds the random-access points of a stream: the packets at which a new decoder, by the codec's
// standard, gives the same pictures from that packet's own on as one that has read everything
// before. A container's key-frame flags promise less.
class RandomAccessFinder {
 public:
  struct Finding {
    bool is_access_point = false;
    bool is_mpeg2_b_picture = false;
    bool is_h264_idr = false;
    // At an access point: the earlier headers that a new decoder needs in front of the packet.
    std::vector<uint8_t> prior_headers;
  };

  // The parameters must outlive this object.
  explicit RandomAccessFinder(const AVCodecParameters& parameters);

  bool knows_codec() const;
  // For every packet, in order.
  Finding inspect(const AVPacket& packet);

 private:
  struct Header {
    int64_t id;
    std::vector<uint8_t> unit;
  };

  Finding inspect_mpeg2(Bytes packet) const;
  Finding inspect_h264(Bytes packet);
  Finding inspect_hevc(Bytes packet);
  Finding finding(bool is_access_point) const;
  void remember(int type, int64_t id, Bytes unit);

  const AVCodecParameters& parameters_;
  Framing framing_;
  // By type, which is also the order in which they depend on each other; the latest last.
  std::map<int, std::list<Header>> headers_;
  bool has_lost_track_ = false;
};

}  // namespace headrace::media
