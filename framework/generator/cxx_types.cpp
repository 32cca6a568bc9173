// By the Itanium C++ ABI. A small class travels in words, each in the kind of register that its
// members ask for.
#include "generator/cxx_types.hpp"

#include <algorithm>

namespace shim::generator {
namespace {

constexpr std::string_view kQuestion = "shim_question_";
constexpr int64_t kWordBytes = 8;
constexpr int64_t kMostBytesInRegisters = 2 * kWordBytes;

enum Answer : unsigned { kTrivial = 1, kNotTrivial = 2, kEmpty = 4 };

// Assignment does not matter. Neither answer is given where it is not certain whether the class is
// moved by a constructor of its own or by a template, which does not count.
constexpr const char* kAnswerTemplate = R"(
template <class T> struct shim_passing {
  static const bool copies = __is_constructible(T, const T&), moves = __is_constructible(T, T&&);
  static const bool is_trivial = __has_trivial_destructor(T) && (copies || moves) &&
      (__is_trivially_copyable(T) || ((!copies || __has_trivial_copy(T)) &&
                                      (!moves || __is_trivially_constructible(T, T&&))));
  static const bool is_not = !__has_trivial_destructor(T) || (!copies && !moves) ||
      (copies && !__has_trivial_copy(T)) || __is_polymorphic(T) ||
      (!copies && !__is_trivially_constructible(T, T&&));
  static const unsigned answer = (is_trivial ? 1 : is_not ? 2 : 0) + (__is_empty(T) ? 4 : 0);
};
)";

std::string plain_spelling(CXType type) {
  return take(clang_getTypeSpelling(
      clang_getCursorType(clang_getTypeDeclaration(clang_getCanonicalType(type)))));
}

// Of a template, so that libclang shows none of its members and bases.
bool is_instance(CXCursor declaration) {
  return clang_Cursor_isNull(clang_getSpecializedCursorTemplate(declaration)) == 0 &&
         std::ranges::none_of(children_of(declaration), [](CXCursor child) {
           return clang_isDeclaration(child.kind) != 0 || child.kind == CXCursor_CXXBaseSpecifier;
         });
}

std::vector<CXCursor> bases_of(CXCursor declaration) {
  std::vector<CXCursor> bases = children_of(declaration);
  std::erase_if(bases, [](CXCursor child) { return child.kind != CXCursor_CXXBaseSpecifier; });
  return bases;
}

struct Leaf {
  int64_t offset;
  int64_t bytes;
  bool is_floating;
};

[[noreturn]] void refuse_layout(CXType type) {
  throw Error("how '{}' is passed by value is not known", take(clang_getTypeSpelling(type)));
}

void find_leaves(CXType type, int64_t offset, std::vector<Leaf>& leaves);

// libclang hides the bases of a template's instance. Those of the standard library, as of
// std::optional, hold only flags and the template's arguments.
void find_hidden_leaves(CXType record, int64_t offset, std::vector<Leaf>& leaves) {
  std::vector<Leaf> inner;
  for (int index = 0; index < clang_Type_getNumTemplateArguments(record); ++index) {
    const CXType argument =
        clang_Type_getTemplateArgumentAsType(record, static_cast<unsigned>(index));
    if (argument.kind != CXType_Invalid) {
      find_leaves(argument, 0, inner);
    }
  }
  if (!plain_spelling(record).starts_with("std::") || inner.empty() ||
      clang_Type_getSizeOf(record) == 1 || std::ranges::any_of(inner, &Leaf::is_floating)) {
    refuse_layout(record);
  }
  leaves.push_back({offset, clang_Type_getSizeOf(record), false});
}

void find_leaves_of_record(CXType record, int64_t offset, std::vector<Leaf>& leaves) {
  const size_t first = leaves.size();
  for (const CXCursor& field : fields_of(record)) {
    const int64_t bit = clang_Cursor_getOffsetOfField(field);
    if (clang_Cursor_isBitField(field) == 0) {
      find_leaves(clang_getCursorType(field), offset + bit / 8, leaves);
    } else if (!take(clang_getCursorSpelling(field)).empty()) {
      leaves.push_back(
          {offset + bit / 8, (bit % 8 + clang_getFieldDeclBitWidth(field) + 7) / 8, false});
    }
  }
  if (first < leaves.size() && leaves[first].offset == offset) {
    return;  // so its bases are empty
  }
  const CXCursor declaration = clang_getTypeDeclaration(record);
  if (is_instance(declaration)) {
    find_hidden_leaves(record, offset, leaves);
  }
  // It gives no offset of a base either, but a lone one comes first.
  int filled = 0;
  for (const CXCursor& base : bases_of(declaration)) {
    const size_t before = leaves.size();
    find_leaves(clang_getCursorType(base), offset, leaves);
    if (leaves.size() > before && ++filled > 1) {
      refuse_layout(record);
    }
  }
}

void find_leaves(CXType type, int64_t offset, std::vector<Leaf>& leaves) {
  const CXType canonical = clang_getCanonicalType(type);
  const int64_t bytes = is_reference(canonical) ? kWordBytes : clang_Type_getSizeOf(canonical);
  if (canonical.kind == CXType_Record) {
    find_leaves_of_record(canonical, offset, leaves);
  } else if (canonical.kind == CXType_ConstantArray || canonical.kind == CXType_Complex) {
    const CXType element = clang_getElementType(canonical);
    for (int64_t at = 0; at < bytes; at += clang_Type_getSizeOf(element)) {
      find_leaves(element, offset + at, leaves);
    }
  } else if (const Type scalar = describe_stored(canonical);
             (scalar.type_class == SHIM_TYPE_OPAQUE && canonical.kind != CXType_MemberPointer) ||
             canonical.kind == CXType_LongDouble || bytes <= 0 ||
             offset % std::min(bytes, kWordBytes) != 0) {
    refuse_layout(type);
  } else {
    leaves.push_back({offset, bytes, scalar.type_class == SHIM_TYPE_FLOAT});
  }
}

std::string members_like(CXType record) {
  const int64_t size = clang_Type_getSizeOf(record);
  if (size > kMostBytesInRegisters) {
    if (holds_wide_vector(record)) {
      throw Error("it passes a vector of more than 16 bytes by value");
    }
    return format("unsigned char bytes[{}];", size);
  }
  std::vector<Leaf> leaves;
  find_leaves(record, 0, leaves);
  std::string members;
  for (int64_t start = 0; start < size; start += kWordBytes) {
    const int64_t bytes = std::min(kWordBytes, size - start);
    const auto has = [&](bool is_floating) {
      return std::ranges::any_of(leaves, [&](const Leaf& leaf) {
        return leaf.is_floating == is_floating && leaf.offset < start + bytes &&
               leaf.offset + leaf.bytes > start;
      });
    };
    if (has(false)) {
      members += format("unsigned char bytes{}[{}]; ", start, bytes);
    } else if (has(true)) {
      members += format("float floats{}[{}]; ", start, bytes / int64_t{sizeof(float)});
    } else {
      refuse_layout(record);
    }
  }
  return members;
}

std::string c_scalar(CXType canonical) {
  const Type type = describe_stored(canonical);
  switch (type.type_class) {
    case SHIM_TYPE_VOID:
      return "void";
    case SHIM_TYPE_BOOL:
      return "bool";
    case SHIM_TYPE_SIGNED:
    case SHIM_TYPE_UNSIGNED:
      return canonical.kind == CXType_Char_S || canonical.kind == CXType_Char_U
                 ? "char"
                 : format("{}int{}_t", type.type_class == SHIM_TYPE_SIGNED ? "" : "u",
                          type.byte_size * 8);
    case SHIM_TYPE_FLOAT:
      return canonical.kind == CXType_Float    ? "float"
             : canonical.kind == CXType_Double ? "double"
                                               : "long double";
    default:
      return "";
  }
}

// What leads to a number keeps its type, so that facts and hooks can follow it.
std::string c_pointer_to(CXType target) {
  const std::string scalar =
      target.kind == CXType_Pointer ? c_pointer_to(clang_getPointeeType(target)) : c_scalar(target);
  return format("{} {}*", scalar.empty() ? "void" : scalar,
                clang_isConstQualifiedType(target) != 0 ? "const " : "");
}

}  // namespace

Type pointer_named(const std::string& name) {
  return {name, "void *", SHIM_TYPE_POINTER, sizeof(void*), false, {}, {}};
}

std::optional<bool> has_virtual_base(CXCursor of_class) {
  if (is_instance(of_class)) {
    of_class = clang_getSpecializedCursorTemplate(of_class);
  }
  of_class = clang_getCursorDefinition(of_class);
  if (clang_isDeclaration(of_class.kind) == 0 || of_class.kind == CXCursor_TemplateTypeParameter ||
      of_class.kind == CXCursor_TypeAliasTemplateDecl) {
    return std::nullopt;
  }
  std::optional<bool> has = false;
  for (const CXCursor& base : bases_of(of_class)) {
    const CXCursor declaration =
        clang_getTypeDeclaration(clang_getCanonicalType(clang_getCursorType(base)));
    // A template may derive from another instance of itself.
    const bool is_itself =
        clang_equalCursors(clang_getCursorDefinition(declaration), of_class) != 0;
    const std::optional<bool> inner = clang_isVirtualBase(base) != 0 ? true
                                      : is_itself                    ? std::optional<bool>()
                                                  : has_virtual_base(declaration);
    if (inner == true) {
      return true;
    }
    has = inner ? has : inner;
  }
  return has;
}

std::string CxxTypes::questions_about(const std::vector<CXCursor>& functions) {
  std::set<std::string> classes;
  for (const CXCursor& function : functions) {
    const CXType type = clang_getCursorType(function);
    for (int index = -1; index < clang_getNumArgTypes(type); ++index) {
      const CXType passed =
          clang_getCanonicalType(index < 0 ? clang_getResultType(type)
                                           : clang_getArgType(type, static_cast<unsigned>(index)));
      if (passed.kind == CXType_Record) {
        classes.insert(plain_spelling(passed));
      }
    }
  }
  std::string source = kAnswerTemplate;
  size_t number = 0;
  for (const std::string& name : classes) {
    source += format(
        "typedef {0} {1}type{2};\n"
        "static const unsigned {1}{2} = shim_passing<{1}type{2}>::answer;\n",
        name, kQuestion, number++);
  }
  return source;
}

CxxTypes::CxxTypes(const std::vector<CXCursor>& declarations, std::string api,
                   std::string& typedefs)
    : api_(std::move(api)), typedefs_(typedefs) {
  std::string asked;
  for (const CXCursor& cursor : declarations) {
    if (!take(clang_getCursorSpelling(cursor)).starts_with(kQuestion)) {
      continue;
    }
    if (cursor.kind == CXCursor_TypedefDecl) {
      asked = plain_spelling(clang_getTypedefDeclUnderlyingType(cursor));
    } else if (CXEvalResult result = clang_Cursor_Evaluate(cursor)) {
      answers_[asked] = static_cast<unsigned>(clang_EvalResult_getAsInt(result));
      clang_EvalResult_dispose(result);
    }
  }
}

unsigned CxxTypes::answer_for(CXType record) const {
  if (clang_Type_getSizeOf(record) < 0) {
    throw Error("it passes the incomplete type '{}' by value", plain_spelling(record));
  }
  const auto found = answers_.find(plain_spelling(record));
  if (found == answers_.end() || (found->second & (kTrivial | kNotTrivial)) == 0) {
    refuse_layout(record);
  }
  return found->second;
}

bool CxxTypes::is_passed_by_address(CXType type) const {
  const CXType canonical = clang_getCanonicalType(type);
  return canonical.kind == CXType_Record && (answer_for(canonical) & kNotTrivial) != 0;
}

bool CxxTypes::is_passed_as_nothing(CXType type) const {
  const CXType canonical = clang_getCanonicalType(type);
  return canonical.kind == CXType_Record && answer_for(canonical) == (kTrivial | kEmpty);
}

std::string CxxTypes::struct_like(CXType type) {
  const std::string body = format("struct __attribute__((aligned({}))) {{ {}}}",
                                  clang_Type_getAlignOf(type), members_like(type));
  const auto [entry, is_new] =
      struct_names_.try_emplace(body, format("shim_{}_value_{}", api_, struct_names_.size()));
  if (is_new) {
    typedefs_ += format("typedef {} {};\n", body, entry->second);
  }
  return entry->second;
}

Type CxxTypes::describe(CXType type) {
  const CXType canonical = clang_getCanonicalType(type);
  Type described = describe_stored(type);
  const CXType element = clang_getArrayElementType(canonical);
  if (is_passed_by_address(canonical) || canonical.kind == CXType_NullPtr ||
      canonical.kind == CXType_FunctionProto || element.kind != CXType_Invalid) {
    described = pointer_named(described.name);
    described.declaration = element.kind != CXType_Invalid ? c_pointer_to(element) : "void *";
    described.is_va_list =
        element.kind == CXType_Record && plain_spelling(element) == "__va_list_tag";
  } else if (canonical.kind == CXType_Pointer || is_reference(canonical)) {
    described.declaration = c_pointer_to(clang_getPointeeType(canonical));
  } else if (canonical.kind == CXType_Record || canonical.kind == CXType_MemberPointer) {
    described.declaration = struct_like(canonical);
  } else if ((described.declaration = c_scalar(canonical)).empty()) {
    refuse_layout(type);
  }
  return described;
}

}  // namespace shim::generator
