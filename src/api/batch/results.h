#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "router/reply_sink.h"

namespace mayfly::batch {

inline constexpr std::size_t kMaxReplyBytes = std::size_t{16} << 20;

// Writes `{"results": [...]}`, with each result in its command's place.
class Results final : public router::ReplySink {
 public:
  Results(std::span<const command::Command> commands, Buffer& out);

  void reply(const command::Command& command, const engine::Result& result) override;
  std::size_t room() const override;
  bool defer(const command::Command& read) override;

  // Completes the text. Commands that have not run fail with `status` and `why`, which is short.
  void finish(Status status, std::string_view why);

 private:
  struct Deferred {
    const command::Command* read;
    std::size_t offset;  // in `out_`
    Buffer result;
  };

  void splice_deferred();

  const command::Command* next_;
  const command::Command* end_;
  Buffer& out_;
  std::vector<Deferred> deferred_;
  std::size_t deferred_bytes_ = 0;
};

}  // namespace mayfly::batch
