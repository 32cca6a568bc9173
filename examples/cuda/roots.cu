// Finds square roots by many rounds of Newton's method, first with plain launches, which it times
// with CUDA events, and then with a graph.
#include <cstdio>
#include <cstdlib>

constexpr int kBlocks = 4096;
constexpr int kThreads = 256;
constexpr int kCount = kBlocks * kThreads;
constexpr size_t kBytes = kCount * sizeof(float);
constexpr int kTimedLaunches = 10;
constexpr int kGraphLaunches = 3;

__global__ void refine(const float* squares, float* roots, int rounds) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  float root = roots[index] + 1;
  for (int round = 0; round < rounds; ++round) {
    root = (root + squares[index] / root) / 2;
  }
  roots[index] = root;
}

static void check(cudaError_t error) {
  if (error != cudaSuccess) {
    fprintf(stderr, "roots: %s\n", cudaGetErrorString(error));
    exit(1);
  }
}

static void launch(cudaStream_t stream, const float* squares, float* roots) {
  refine<<<kBlocks, kThreads, 0, stream>>>(squares, roots, 10000);
  check(cudaGetLastError());
}

static void time_launches(cudaStream_t stream, const float* squares, float* roots) {
  cudaEvent_t marks[kTimedLaunches + 1];
  for (cudaEvent_t& mark : marks) {
    check(cudaEventCreate(&mark));
  }
  check(cudaEventRecord(marks[0], stream));
  for (int index = 1; index <= kTimedLaunches; ++index) {
    launch(stream, squares, roots);
    check(cudaEventRecord(marks[index], stream));
  }
  check(cudaStreamSynchronize(stream));
  for (int index = 1; index <= kTimedLaunches; ++index) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, marks[index - 1], marks[index]));
    printf("%.4f ms between events\n", milliseconds);
  }
}

static void run_graph(cudaStream_t stream, const float* squares, float* roots) {
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  launch(stream, squares, roots);
  launch(stream, squares, roots);
  check(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t runnable = nullptr;
  check(cudaGraphInstantiate(&runnable, graph, 0));
  for (int index = 0; index < kGraphLaunches; ++index) {
    check(cudaGraphLaunch(runnable, stream));
  }
}

int main() {
  float* numbers = nullptr;
  float* squares = nullptr;
  float* roots = nullptr;
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaMallocHost(&numbers, kBytes));
  check(cudaMalloc(&squares, kBytes));
  check(cudaMalloc(&roots, kBytes));
  for (int index = 0; index < kCount; ++index) {
    numbers[index] = static_cast<float>(index + 1);
  }
  check(cudaMemcpyAsync(squares, numbers, kBytes, cudaMemcpyHostToDevice, stream));
  check(cudaMemsetAsync(roots, 0, kBytes, stream));
  time_launches(stream, squares, roots);
  run_graph(stream, squares, roots);
  check(cudaMemcpyAsync(numbers, roots, kBytes, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  printf("the root of 2 is %.4f\n", numbers[1]);
}
