// The values of a chip description file, checked as they are read.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace gaudi {

// Paths are JSON pointers, as in "/tpc/count". Everything throws std::runtime_error.
class Description {
 public:
  // A value in `file` hides the built-in one, and a list hides the whole list.
  Description(std::string_view built_in, const std::string& file);
  ~Description();
  Description(const Description&) = delete;
  Description& operator=(const Description&) = delete;

  bool has(const std::string& path);
  bool is_changed(const std::string& path) const;
  double number(const std::string& path, double least, double most);
  uint32_t whole_number(const std::string& path, uint32_t least, uint32_t most);
  std::string text(const std::string& path);
  size_t choice(const std::string& path, const std::vector<std::string>& options);
  size_t list_length(const std::string& path, size_t most);

  // For a key of the file that nothing has asked about.
  void refuse_unread_keys() const;

 private:
  struct Documents;

  [[noreturn]] void refuse(const std::string& path, const std::string& cause) const;

  std::string file_;
  std::unique_ptr<Documents> documents_;
};

}  // namespace gaudi
