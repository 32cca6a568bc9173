#include "runtime/modules/loader_list.hpp"

#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <optional>
#include <shim/arch/cpu.hpp>

#include "runtime/modules/readable.hpp"

namespace shim::modules {
namespace {

using arch::kPageBytes;

// From version 2 on, each namespace of dlmopen has one.
struct Namespace {
  r_debug list;
  const Namespace* next;
};

// The public part of a link_map.
struct Link {
  uintptr_t bias = 0;
  uintptr_t name = 0;
  uintptr_t dynamic_section = 0;
  uintptr_t next = 0;
  uintptr_t previous = 0;
};
static_assert(sizeof(Link) == sizeof(link_map) &&
              offsetof(Link, next) == offsetof(link_map, l_next));

struct Neighbour {
  Link link;
  bool is_lasting = false;
  bool is_program = false;
  uintptr_t address = 0;  // of its link_map
};

// The kernel leaves the space between the program's segments free, and between the loader's. Any
// other module is one piece that holds its dynamic section. So of those, only the two whose
// sections are nearest can hold an address.
struct Neighbours {
  Neighbour program;
  Neighbour loader;
  Neighbour below;
  Neighbour above;
  uintptr_t last_link = 0;
  uint64_t end_fingerprint = 0;
  bool is_whole = true;
};

// The memory may have been freed, or be written meanwhile.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] uintptr_t peek(uintptr_t address) {
  return *reinterpret_cast<const volatile uintptr_t*>(address);
}

uint64_t mixed(uint64_t hash, uint64_t word) { return std::rotl(hash, 7) + word; }

bool can_read(uintptr_t address, size_t bytes) {
  const uintptr_t last = address + bytes - sizeof(uintptr_t);
  return address % sizeof(uintptr_t) == 0 && is_readable(address) &&
         (last / kPageBytes == address / kPageBytes || is_readable(last));
}

Link link_at(uintptr_t address) {
  return {peek(address + offsetof(Link, bias)), peek(address + offsetof(Link, name)),
          peek(address + offsetof(Link, dynamic_section)), peek(address + offsetof(Link, next)),
          peek(address + offsetof(Link, previous))};
}

uint64_t fingerprint_of(const Link& link) {
  return mixed(mixed(mixed(link.bias, link.dynamic_section), link.next), link.previous);
}

// These bytes have the sizes of its segments, and its build id if there is one.
uint64_t fingerprint_at(uintptr_t header) {
  constexpr uintptr_t kBytes = 1024;
  uint64_t hash = 0;
  for (uintptr_t offset = 0; offset < kBytes; offset += sizeof(uintptr_t)) {
    hash = mixed(hash, peek(header + offset));
  }
  return hash;
}

// A program that names _r_debug has a copy, which the loader does not keep up to date.
const Namespace* first_namespace() {
  static constinit std::atomic<uintptr_t> known = 0;
  uintptr_t first = known.load(std::memory_order_relaxed);
  if (first == 0) {
    const Elf64_Dyn* entry = _r_debug.r_map->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != DT_DEBUG) {
      ++entry;
    }
    known = first = entry->d_tag == DT_DEBUG && entry->d_un.d_ptr != 0
                        ? entry->d_un.d_ptr
                        : reinterpret_cast<uintptr_t>(&_r_debug);
  }
  return reinterpret_cast<const Namespace*>(first);
}

[[gnu::no_sanitize_thread]] const Namespace* namespace_after(const Namespace& space) {
  return space.list.r_version >= 2 ? space.next : nullptr;
}

[[gnu::no_sanitize_thread]] bool is_unloading() {
  for (const Namespace* space = first_namespace(); space != nullptr;
       space = namespace_after(*space)) {
    if (space->list.r_state == r_debug::RT_DELETE) {
      return true;
    }
  }
  return false;
}

Neighbours neighbours_of(uintptr_t address) {
  constexpr int kMostLinks = 1 << 16;  // freed links may form a ring
  Neighbours found;
  int count = 0;
  bool is_lasting = true;  // whatever dlopen adds comes after the loader itself
  for (const Namespace* space = first_namespace(); space != nullptr;
       space = namespace_after(*space)) {
    uintptr_t previous = 0;
    for (uintptr_t at = peek(reinterpret_cast<uintptr_t>(&space->list.r_map)); at != 0; ++count) {
      if (count == kMostLinks || (!is_lasting && !can_read(at, sizeof(Link)))) {
        found.is_whole = false;
        break;
      }
      const Link link = link_at(at);
      Neighbour& side = link.dynamic_section <= address ? found.below : found.above;
      const auto distance = [address](uintptr_t to) {
        return std::max(to, address) - std::min(to, address);
      };
      if (count == 0) {
        found.program = {link, true, true, at};
      } else if (link.bias == _r_debug.r_ldbase) {
        found.loader = is_lasting ? Neighbour{link, true, false, at} : found.loader;
        is_lasting = false;
      } else if (link.dynamic_section != 0 &&
                 (side.link.dynamic_section == 0 ||
                  distance(link.dynamic_section) < distance(side.link.dynamic_section))) {
        side = {link, is_lasting, false, at};
      }
      found.is_whole = found.is_whole && link.previous == previous;
      found.last_link = previous = at;
      found.end_fingerprint = fingerprint_of(link);
      at = link.next;
    }
  }
  return found;
}

[[gnu::no_sanitize_address]] std::optional<Module> module_with(std::span<const Elf64_Phdr> segments,
                                                               const Link& link) {
  Module module{UINTPTR_MAX, 0, link.bias, segments};
  bool is_links = false;
  for (const Elf64_Phdr& segment : segments) {
    const uintptr_t start = link.bias + segment.p_vaddr;
    if (segment.p_type == PT_LOAD) {
      module.start = std::min(module.start, start - start % kPageBytes);
      module.end = std::max(module.end, start + segment.p_memsz);
    }
    is_links = is_links || (segment.p_type == PT_DYNAMIC && start == link.dynamic_section);
  }
  return is_links ? std::optional(module) : std::nullopt;
}

bool has_header(uintptr_t page) {
  constexpr uint32_t kMagic = ELFMAG0 | ELFMAG1 << 8 | ELFMAG2 << 16 | ELFMAG3 << 24;
  return page % kPageBytes == 0 && is_readable(page) && static_cast<uint32_t>(peek(page)) == kMagic;
}

[[gnu::no_sanitize_address]] std::optional<Module> module_at(uintptr_t start, const Link& link) {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(start);
  const std::span segments(reinterpret_cast<const Elf64_Phdr*>(start + header.e_phoff),
                           header.e_phnum);
  if (header.e_phoff + segments.size_bytes() > kPageBytes &&
      (segments.size_bytes() > kPageBytes ||
       !can_read(start + header.e_phoff, segments.size_bytes()))) {
    return std::nullopt;
  }
  std::optional<Module> module = module_with(segments, link);
  if (!module || module->start != start) {
    return std::nullopt;
  }
  module->fingerprint = fingerprint_at(start);
  return module;
}

// A tool such as patchelf may move the table, and then only the loader knows its address. The
// members l_phdr, l_entry and l_phnum are private, so the program's own link shows where they lie.
std::span<const Elf64_Phdr> segments_in_link(uintptr_t link) {
  constexpr uintptr_t kWord = sizeof(uintptr_t);
  constexpr uintptr_t kFarthest = 1024;
  const auto program = reinterpret_cast<uintptr_t>(_r_debug.r_map);
  for (uintptr_t at = sizeof(Link); at < kFarthest; at += kWord) {
    if (peek(program + at) == getauxval(AT_PHDR) &&
        peek(program + at + kWord) == getauxval(AT_ENTRY) && can_read(link + at, 3 * kWord)) {
      const uintptr_t table = peek(link + at);
      const std::span all(reinterpret_cast<const Elf64_Phdr*>(table),
                          static_cast<uint16_t>(peek(link + at + 2 * kWord)));
      return all.size_bytes() <= kPageBytes && can_read(table, all.size_bytes()) ? all
                                                                                 : all.first(0);
    }
  }
  return {};
}

std::optional<Module> module_of(const Neighbour& neighbour) {
  const Link& link = neighbour.link;
  if (neighbour.is_program) {
    if (const auto program = module_with(
            {reinterpret_cast<const Elf64_Phdr*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)}, link)) {
      return program;
    }
  }
  if (has_header(link.bias)) {
    std::optional<Module> module = module_at(link.bias, link);
    if (!module && (module = module_with(segments_in_link(neighbour.address), link))) {
      module->fingerprint = fingerprint_at(link.bias);
    }
    return module && module->start == link.bias ? module : std::nullopt;
  }
  // The rare library that is linked for a fixed address begins elsewhere.
  constexpr uintptr_t kFarthest = uintptr_t{1} << 30;
  const uintptr_t first = link.dynamic_section - link.dynamic_section % kPageBytes;
  const uintptr_t reach = is_readable(first) ? std::min(first - link.bias, kFarthest) : 0;
  for (uintptr_t distance = 0; distance < reach; distance += kPageBytes) {
    if (has_header(first - distance)) {
      return module_at(first - distance, link);
    }
  }
  return std::nullopt;
}

// The last run of adjoining segments that begins at or below the address; empty if there is none.
// The gap around the address ends at the next.
Module piece_of(Module module, uintptr_t address, Module& gap) {
  module.start = module.end = 0;
  for (const Elf64_Phdr& segment : module.segments) {
    const uintptr_t start = module.bias + segment.p_vaddr;
    const uintptr_t page = start - start % kPageBytes;
    if (segment.p_type != PT_LOAD) {
      continue;
    }
    if (page >= module.end + kPageBytes) {
      if (page > address) {
        gap.end = std::min(gap.end, page);
        break;
      }
      module.start = page;
    }
    module.end = start + segment.p_memsz;
  }
  return module;
}

// Narrows the gap if there is none.
std::optional<Module> piece_at(const Neighbours& near, uintptr_t address, Region& gap) {
  for (const Neighbour* scattered : {&near.program, &near.loader}) {
    if (const std::optional<Module> whole = module_of(*scattered)) {
      const Module piece = piece_of(*whole, address, gap.module);
      if (piece.contains(address)) {
        return piece;
      }
      gap.module.start = std::max(gap.module.start, piece.end);
    } else {
      gap.kind = Region::Kind::kUnsure;
    }
  }
  return std::nullopt;
}

// A module that holds a running function stays, but its neighbour may be unmapped at any moment. So
// the neighbour is read only where it must be, and not while the loader unloads.
Region region_among(const Neighbours& near, uintptr_t address) {
  Region gap{{0, UINTPTR_MAX, 0, {}, near.end_fingerprint}, Region::Kind::kGap, near.last_link};
  if (const std::optional<Module> piece = piece_at(near, address, gap)) {
    return {*piece, Region::Kind::kLasting};
  }
  for (const Neighbour* side : {&near.above, &near.below}) {
    const Link& link = side->link;
    const bool is_above = side == &near.above;
    if (link.dynamic_section == 0) {
      continue;
    }
    if (is_above && link.bias > address && link.bias <= link.dynamic_section) {
      gap.module.end = std::min(gap.module.end, link.bias);
      continue;
    }
    const std::optional<Module> module =
        is_above || side->is_lasting || !is_unloading() ? module_of(*side) : std::nullopt;
    if (!module) {
      gap.kind = Region::Kind::kUnsure;
    } else if (module->contains(address)) {
      return {*module, side->is_lasting ? Region::Kind::kLasting : Region::Kind::kPassing};
    } else if (is_above) {
      gap.module.end = std::min(gap.module.end, module->start);
    } else {
      gap.module.start = std::max(gap.module.start, module->end);
    }
  }
  // A gap watches the end of only one list.
  const bool is_sure = near.is_whole && namespace_after(*first_namespace()) == nullptr;
  return is_sure && gap.kind == Region::Kind::kGap ? gap : Region{};
}

Neighbours steady_neighbours_of(uintptr_t address) {
  constexpr int kTries = 3;
  Neighbours near = neighbours_of(address);
  for (int tries = 1; tries < kTries && !near.is_whole; ++tries) {
    near = neighbours_of(address);
  }
  return near;
}

}  // namespace

Region region_in_list(uintptr_t address) {
  return region_among(steady_neighbours_of(address), address);
}

bool is_still_there(const Region& region) {
  const Module& module = region.module;
  if (region.kind != Region::Kind::kGap) {
    return region.kind == Region::Kind::kLasting ||
           (is_readable(module.start) && fingerprint_at(module.start) == module.fingerprint);
  }
  if (namespace_after(*first_namespace()) != nullptr || !can_read(region.last_link, sizeof(Link))) {
    return false;
  }
  const Link last = link_at(region.last_link);
  const uintptr_t pointer_to_last = last.previous + offsetof(Link, next);
  return fingerprint_of(last) == module.fingerprint && is_readable(pointer_to_last) &&
         peek(pointer_to_last) == region.last_link;
}

const char* name_of(const Module& module) {
  const Neighbours near = steady_neighbours_of(module.start);
  for (const Neighbour* each : {&near.above, &near.program, &near.loader}) {
    const Link& link = each->link;
    if (link.bias == module.bias &&
        (each != &near.above || module.contains(link.dynamic_section))) {
      return reinterpret_cast<const char*>(link.name);
    }
  }
  return nullptr;
}

}  // namespace shim::modules
