// Follows OpenCL programs from their creation to each build.
#pragma once

#include "build.hpp"

namespace recipe_dumper::opencl {

class Programs {
 public:
  explicit Programs(shim::Host& host);

  // The dump of the program's last build, which must have ended. Empty if there is none.
  Path folder_of(cl_program program);

  void after_fork() { new (&mutex_) std::mutex(); }

 private:
  struct Program {
    Origin origin;
    std::shared_ptr<Build> build;
  };
  struct Building;

  void follow_creation();
  void follow_builds();
  void created(cl_program program, Program state);
  std::optional<Program> find(cl_program program);
  std::shared_ptr<Build> attach(cl_program program, std::shared_ptr<Build> build);

  template <class Call>
  void begin_build(Call& call, cl_program program, BuildRequest request);
  template <class Call>
  void end_build(Call& call, cl_program program, cl_int status);
  static void notify(cl_program program, void* data);

  shim::Host& host_;
  bool wants_binaries_;
  std::mutex mutex_;  // never held during an OpenCL call
  // An entry lasts until its handle is used again, since kernels keep a released program alive.
  std::map<cl_program, Program> programs_;
};

}  // namespace recipe_dumper::opencl
