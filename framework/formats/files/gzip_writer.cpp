#include "formats/files/gzip_writer.hpp"

#include <zlib.h>
#if SHIM_WITH_LIBISAL
#include <isa-l/igzip_lib.h>
#endif

#include <algorithm>
#include <array>
#include <memory>
#include <shim/support/blocked_signals.hpp>
#include <span>

#include "base/raw_bytes.hpp"
#include "base/text.hpp"
#include "capture/reader/crew.hpp"
#include "capture/seal/checksum.hpp"

namespace shim {
namespace {

// More would wait for the one thread that makes the text.
constexpr size_t kMostCompressors = 4;

// Each of these packs `plain` into deflate blocks that refer to nothing before them and end on a
// whole byte, and returns their size.
#if SHIM_WITH_LIBISAL
size_t pack_block(std::span<uint8_t> plain, std::span<uint8_t> packed) {
  struct Work {
    isal_zstream stream;
    std::array<uint8_t, ISAL_DEF_LVL1_DEFAULT> room;
  };
  const auto work = std::make_unique_for_overwrite<Work>();
  isal_zstream& stream = work->stream;
  isal_deflate_stateless_init(&stream);
  stream.level = 1;
  stream.level_buf = work->room.data();
  stream.level_buf_size = sizeof work->room;
  stream.flush = FULL_FLUSH;
  stream.next_in = plain.data();
  stream.avail_in = static_cast<uint32_t>(plain.size());
  stream.next_out = packed.data();
  stream.avail_out = static_cast<uint32_t>(packed.size());
  if (const int failure = isal_deflate_stateless(&stream); failure != COMP_OK) {
    throw Error("ISA-L cannot compress it: error {}", failure);
  }
  return stream.total_out;
}
#else
size_t pack_block(std::span<uint8_t> plain, std::span<uint8_t> packed) {
  z_stream stream{};
  stream.next_in = plain.data();
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = packed.data();
  stream.avail_out = static_cast<uInt>(packed.size());
  int failure = deflateInit2(&stream, 1, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  failure = failure != Z_OK ? failure : deflate(&stream, Z_SYNC_FLUSH);
  deflateEnd(&stream);
  if (failure != Z_OK || stream.avail_out == 0) {
    throw Error("zlib cannot compress it: error {}", failure);
  }
  return stream.total_out;
}
#endif

}  // namespace

GzipWriter::GzipWriter(const File& file)
    : file_(file), most_pending_(std::min(Cores::wanted().count, kMostCompressors)) {
  write({"\x1f\x8b\x08\0\0\0\0\0\x04\x03", 10});  // no name and no date
}

void GzipWriter::compress(Block& block) {
  const std::span plain(reinterpret_cast<uint8_t*>(block.room.data()), block.bytes);
  const size_t most_bytes = block.bytes + block.bytes / 8 + 1024;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): most of it is never touched
  const auto packed = std::make_unique_for_overwrite<uint8_t[]>(most_bytes);
  block.packed.assign(reinterpret_cast<const char*>(packed.get()),
                      pack_block(plain, {packed.get(), most_bytes}));
  block.checksum = checksum_of({block.room.data(), block.bytes});
}

void GzipWriter::add(std::vector<char>& block, size_t bytes) {
  if (bytes == 0) {
    return;
  }
  {
    const BlockedSignals blocked;
    const std::launch policy =
        std::launch::deferred | (most_pending_ > 1 ? std::launch::async : std::launch::deferred);
    // By reference, since libstdc++ loses a moved argument if it cannot start a thread.
    Block& next = pending_.emplace_back(Block{std::move(block), bytes});
    next.done = std::async(policy, compress, std::ref(next));
  }
  block = pending_.size() > most_pending_ ? write_oldest() : std::vector<char>();
}

void GzipWriter::finish() {
  while (!pending_.empty()) {
    write_oldest();
  }
  write({"\x03\0", 2});  // an empty last block
  write(bytes_of(std::array{checksum_, static_cast<uint32_t>(plain_bytes_)}));
}

void GzipWriter::write(std::string_view bytes) {
  file_.write(bytes);
  written_bytes_ += bytes.size();
}

std::vector<char> GzipWriter::write_oldest() {
  pending_.front().done.get();
  Block block = std::move(pending_.front());
  pending_.pop_front();
  write(block.packed);
  checksum_ = join_checksums(checksum_, block.checksum, block.bytes);
  plain_bytes_ += block.bytes;
  return std::move(block.room);
}

}  // namespace shim
