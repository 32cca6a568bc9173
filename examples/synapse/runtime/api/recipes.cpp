// Questions about recipes, and launches.
#include <algorithm>

#include "core/state.hpp"

using namespace synapse;

namespace {

uint64_t host_bytes_of(const Recipe& recipe) {
  uint64_t size = sizeof recipe;
  for (const RecipeTensor& tensor : recipe.tensors) {
    size += sizeof tensor + tensor.name.size() + tensor.constant.size();
  }
  for (const Step& step : recipe.steps) {
    size += sizeof step + step.name.size() + step.params.size();
  }
  return size;
}

uint64_t attribute_of(const Recipe& recipe, synRecipeAttribute attribute) {
  switch (attribute) {
    case RECIPE_ATTRIBUTE_BATCH_SIZE:
      fail(synUnsupported, "no dimension of a graph is marked as its batch");
    case RECIPE_ATTRIBUTE_WORKSPACE_SIZE:
      return recipe.workspace_size;
    case RECIPE_ATTRIBUTE_NUM_PERSISTENT_TENSORS:
      return recipe.persistent_ids.size();
    case RECIPE_ATTRIBUTE_HOST_MEM_SIZE:
      return host_bytes_of(recipe);
    default:
      fail(synInvalidArgument, "{} is not a recipe attribute", static_cast<int>(attribute));
  }
}

// Gathers and checks the addresses of one launch.
class Launch {
 public:
  Launch(const State& state, synStreamHandle stream, synRecipeHandle recipe, uint64_t workspace)
      : stream_(state.streams[stream]),
        recipe_(state.recipes.share(recipe)),
        workspace_(workspace),
        addresses_(recipe_->tensors.size()) {
    require(stream_.can_compute(), "the stream is for copies");
    if (const DeviceModel& model = model_of(stream_.device->id);
        model.type != recipe_->device_type) {
      fail(synDeviceTypeMismatch, "the recipe '{}' is for {}, and the device is a {}",
           recipe_->name, model_of(first_device_of(recipe_->device_type)).name, model.name);
    }
  }

  const Recipe& recipe() const { return *recipe_; }

  void bind(uint64_t id, uint64_t address, synTensorType type) {
    require(id < addresses_.size() && recipe_->tensors[id].home == RecipeTensor::kPersistent,
            "the recipe '{}' has no tensor with the id {}", recipe_->name, id);
    const RecipeTensor& tensor = recipe_->tensors[id];
    within("the tensor '" + tensor.name + "'", [&] {
      require(addresses_[id] == nullptr, "it is given twice");
      require(type == DATA_TENSOR, "its tensorType is not DATA_TENSOR");
      const uint64_t size = tensor.layout.bytes();
      addresses_[id] = hold(address, size, element_size(tensor.layout.type));
      require(std::max(address, workspace_) >=
                  std::min(address + size, workspace_ + recipe_->workspace_size),
              "it overlaps the workspace");
    });
  }

  void submit() {
    std::byte* workspace = within("the workspace", [this] {
      const uint64_t size = recipe_->workspace_size;
      return size == 0 ? nullptr : hold(workspace_, size, sizeof(float));
    });
    for (size_t id = 0; id < addresses_.size(); ++id) {
      const RecipeTensor& tensor = recipe_->tensors[id];
      if (tensor.home == RecipeTensor::kWorkspace) {
        addresses_[id] = workspace + tensor.workspace_offset;
      } else if (tensor.home == RecipeTensor::kConstant) {
        addresses_[id] = const_cast<std::byte*>(tensor.constant.data());
      }
      require(addresses_[id] != nullptr, "the tensor '{}' of the recipe '{}' is not given",
              tensor.name, recipe_->name);
    }
    stream_.submit([recipe = recipe_, addresses = std::move(addresses_), held = std::move(held_)] {
      recipe->run(addresses);
    });
  }

 private:
  std::byte* hold(uint64_t address, uint64_t size, uint64_t alignment) {
    require(address % alignment == 0, "{:#x} is not a multiple of {}", address, alignment);
    return held_.emplace_back(stream_.device->memory.at(address, size)).get();
  }

  Stream& stream_;
  std::shared_ptr<const Recipe> recipe_;
  uint64_t workspace_;
  std::vector<std::byte*> addresses_;
  std::vector<Pointer> held_;
};

}  // namespace

synStatus synRecipeDestroy(synRecipeHandle recipe) {
  return guarded([&] { Locked()->recipes.remove(recipe); });
}

synStatus synRecipeGetAttribute(uint64_t* values, const synRecipeAttribute* attributes,
                                unsigned count, synRecipeHandle recipe) {
  return guarded([&] {
    const auto source = Locked()->recipes.share(recipe);
    require_array(values, count, "values");
    require_array(attributes, count, "attributes");
    std::transform(attributes, attributes + count, values,
                   [&](synRecipeAttribute attribute) { return attribute_of(*source, attribute); });
  });
}

synStatus synWorkspaceGetSize(uint64_t* size, synRecipeHandle recipe) {
  return guarded([&] { given(size, "size") = Locked()->recipes[recipe].workspace_size; });
}

synStatus synTensorRetrievePersistentAmount(synRecipeHandle recipe, uint32_t* count) {
  return guarded([&] {
    given(count, "count") = static_cast<uint32_t>(Locked()->recipes[recipe].persistent_ids.size());
  });
}

synStatus synTensorRetrieveNames(synRecipeHandle recipe, char names[][ENQUEUE_TENSOR_NAME_MAX_SIZE],
                                 uint32_t count) {
  return guarded([&] {
    const auto source = Locked()->recipes.share(recipe);
    require_array(names, count, "names");
    require(count <= source->persistent_ids.size(), "the recipe has only {} persistent tensors",
            source->persistent_ids.size());
    auto entry = source->persistent_ids.begin();
    for (uint32_t index = 0; index < count; ++index, ++entry) {
      copy_text(entry->first, names[index], ENQUEUE_TENSOR_NAME_MAX_SIZE);
    }
  });
}

synStatus synTensorRetrieveIds(synRecipeHandle recipe, const char** names, uint64_t* ids,
                               uint32_t count) {
  return guarded([&] {
    const auto source = Locked()->recipes.share(recipe);
    require_array(names, count, "names");
    require_array(ids, count, "ids");
    std::transform(names, names + count, ids, [&](const char* name) -> uint64_t {
      const auto found = source->persistent_ids.find(&given(name, "a name"));
      return found == source->persistent_ids.end() ? TENSOR_INVALID_ID : found->second;
    });
  });
}

synStatus synTensorRetrieveInfosByName(synRecipeHandle recipe, uint32_t count,
                                       TensorMetadataInfo* infos) {
  return guarded([&] {
    const auto source = Locked()->recipes.share(recipe);
    require_array(infos, count, "infos");
    std::for_each_n(infos, count, [&](TensorMetadataInfo& info) {
      const RecipeTensor& tensor = source->tensors[source->id_of(info.tensorName)];
      TensorMetadataInfo found{};
      found.tensorName = info.tensorName;
      found.elementType = tensor.layout.type;
      found.scale = 1;
      found.dimensions = tensor.layout.dims;
      tensor.layout.get_sizes(found.dimensionsSize);
      found.roiSizeInBytes =
          static_cast<uint32_t>(std::min<size_t>(tensor.layout.bytes(), UINT32_MAX));
      found.isInput = tensor.is_written ? 0 : 1;
      found.sectionId = tensor.section;
      found.offsetInSection = tensor.section_offset;
      info = found;
    });
  });
}

synStatus synLaunch(synStreamHandle stream, const synLaunchTensorInfo* tensors,
                    uint32_t tensor_count, uint64_t workspace, synRecipeHandle recipe) {
  return guarded([&] {
    const Locked state;
    Launch launch(*state, stream, recipe, workspace);
    require_array(tensors, tensor_count, "tensors");
    std::for_each_n(tensors, tensor_count, [&launch](const synLaunchTensorInfo& info) {
      launch.bind(launch.recipe().id_of(info.tensorName), info.pTensorAddress, info.tensorType);
    });
    launch.submit();
  });
}

synStatus synLaunchByTensorIds(synStreamHandle stream, const synLaunchTensorInfoExt* tensors,
                               uint32_t tensor_count, uint64_t workspace, synRecipeHandle recipe,
                               uint32_t flags) {
  return guarded([&] {
    const Locked state;
    Launch launch(*state, stream, recipe, workspace);
    require_no_flags(flags & ~uint32_t{SYN_FLAGS_TENSOR_NAME});
    require_array(tensors, tensor_count, "tensors");
    std::for_each_n(tensors, tensor_count, [&](const synLaunchTensorInfoExt& info) {
      launch.bind(flags != 0 ? launch.recipe().id_of(info.tensorName) : info.tensorId,
                  info.pTensorAddress, info.tensorType);
    });
    launch.submit();
  });
}
