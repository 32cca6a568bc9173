#include "generator/clang_types.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

namespace shim::generator {
namespace {

bool is_array(CXType type) { return clang_getArrayElementType(type).kind != CXType_Invalid; }

bool is_function(CXType type) {
  return type.kind == CXType_FunctionProto || type.kind == CXType_FunctionNoProto;
}

shim_type_class class_of_pointer_to(CXType target) {
  const bool is_char = target.kind == CXType_Char_S || target.kind == CXType_Char_U;
  return is_char && clang_isConstQualifiedType(target) != 0 ? SHIM_TYPE_STRING : SHIM_TYPE_POINTER;
}

shim_type_class class_of(CXType canonical) {
  switch (canonical.kind) {
    case CXType_Void:
      return SHIM_TYPE_VOID;
    case CXType_Bool:
      return SHIM_TYPE_BOOL;
    case CXType_Char_U:
    case CXType_UChar:
    case CXType_Char16:
    case CXType_Char32:
    case CXType_UShort:
    case CXType_UInt:
    case CXType_ULong:
    case CXType_ULongLong:
      return SHIM_TYPE_UNSIGNED;
    case CXType_Char_S:
    case CXType_SChar:
    case CXType_WChar:
    case CXType_Short:
    case CXType_Int:
    case CXType_Long:
    case CXType_LongLong:
      return SHIM_TYPE_SIGNED;
    case CXType_Float:
    case CXType_Double:
    case CXType_LongDouble:
      return SHIM_TYPE_FLOAT;
    case CXType_Pointer:
      return class_of_pointer_to(clang_getPointeeType(canonical));
    case CXType_LValueReference:
    case CXType_RValueReference:
      return SHIM_TYPE_POINTER;
    case CXType_Enum:
      return class_of(clang_getCanonicalType(
          clang_getEnumDeclIntegerType(clang_getTypeDeclaration(canonical))));
    case CXType_Record:
      return clang_getTypeDeclaration(canonical).kind == CXCursor_UnionDecl ? SHIM_TYPE_OPAQUE
                                                                            : SHIM_TYPE_STRUCT;
    default:
      return SHIM_TYPE_OPAQUE;
  }
}

// In words that C and C++ compilers both take.
std::string portable_spelling(CXType type) {
  std::string spelling = take(clang_getTypeSpelling(type));
  if (spelling.find("(unnamed") != std::string::npos ||
      spelling.find("(anonymous") != std::string::npos) {
    throw Error("one of its types has no name");
  }
  for (const char* dropped : {" _Nullable", " _Nonnull", " _Null_unspecified"}) {
    boost::replace_all(spelling, dropped, "");
  }
  boost::replace_all(spelling, "*restrict", "*");
  boost::replace_all(spelling, "const restrict", "const");
  if (spelling.ends_with("_Bool") || spelling.find("_Bool *") != std::string::npos) {
    spelling = ' ' + spelling;
    boost::replace_all(spelling, " _Bool", " bool");
    spelling.erase(0, 1);
  }
  return spelling;
}

// Such a bound names another parameter, which means nothing outside the prototype.
bool has_variable_bound(CXType canonical) {
  if (canonical.kind == CXType_Pointer) {
    return has_variable_bound(clang_getPointeeType(canonical));
  }
  return canonical.kind == CXType_VariableArray ||
         (is_array(canonical) && has_variable_bound(clang_getArrayElementType(canonical)));
}

std::string declaration_of(CXType type) {
  if (const CXType element = clang_getArrayElementType(type); element.kind != CXType_Invalid) {
    return has_variable_bound(clang_getCanonicalType(element))
               ? "void *"
               : format("__typeof__({}) *", portable_spelling(element));
  }
  const CXType canonical = clang_getCanonicalType(type);
  if (has_variable_bound(canonical)) {
    return "void *";
  }
  const std::string spelling = portable_spelling(type);
  const bool is_plain = !is_array(canonical) && !is_function(canonical) &&
                        clang_isConstQualifiedType(canonical) == 0 &&
                        spelling.find('(') == std::string::npos;
  return is_plain ? spelling : format("SHIM_VALUE_TYPE({})", spelling);
}

}  // namespace

std::string take(CXString text) {
  const char* characters = clang_getCString(text);
  std::string copy = characters == nullptr ? "" : characters;
  clang_disposeString(text);
  return copy;
}

std::string file_of(CXCursor cursor) {
  CXFile file = nullptr;
  clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, nullptr, nullptr, nullptr);
  return take(clang_getFileName(file));
}

Strings tokens_of(CXCursor cursor) {
  CXTranslationUnit unit = clang_Cursor_getTranslationUnit(cursor);
  CXToken* tokens = nullptr;
  unsigned count = 0;
  clang_tokenize(unit, clang_getCursorExtent(cursor), &tokens, &count);
  Strings spellings;
  for (unsigned index = 0; index < count; ++index) {
    spellings.push_back(take(clang_getTokenSpelling(unit, tokens[index])));
  }
  clang_disposeTokens(unit, tokens, count);
  return spellings;
}

std::vector<CXCursor> children_of(CXCursor parent) {
  std::vector<CXCursor> children;
  clang_visitChildren(
      parent,
      [](CXCursor child, CXCursor, CXClientData data) {
        static_cast<std::vector<CXCursor>*>(data)->push_back(child);
        return CXChildVisit_Continue;
      },
      &children);
  return children;
}

std::vector<CXCursor> fields_of(CXType record) {
  std::vector<CXCursor> fields;
  clang_Type_visitFields(
      record,
      [](CXCursor field, CXClientData data) {
        static_cast<std::vector<CXCursor>*>(data)->push_back(field);
        return CXVisit_Continue;
      },
      &fields);
  return fields;
}

bool is_reference(CXType canonical) {
  return canonical.kind == CXType_LValueReference || canonical.kind == CXType_RValueReference;
}

bool holds_wide_vector(CXType type) {
  const CXType canonical = clang_getCanonicalType(type);
  if (canonical.kind == CXType_Record) {
    return std::ranges::any_of(fields_of(canonical), [](CXCursor field) {
      return holds_wide_vector(clang_getCursorType(field));
    });
  }
  if (is_array(canonical)) {
    return holds_wide_vector(clang_getArrayElementType(canonical));
  }
  return (canonical.kind == CXType_Vector || canonical.kind == CXType_ExtVector) &&
         clang_Type_getSizeOf(canonical) > 16;
}

Type describe_stored(CXType type) {
  const CXType canonical = clang_getCanonicalType(type);
  Type described;
  described.name = take(clang_getTypeSpelling(type));
  described.type_class = class_of(canonical);
  described.byte_size = is_reference(canonical)
                            ? int64_t{sizeof(void*)}
                            : std::max<int64_t>(clang_Type_getSizeOf(canonical), 0);
  if (canonical.kind == CXType_Enum) {
    for (const CXCursor& child : children_of(clang_getTypeDeclaration(canonical))) {
      if (child.kind == CXCursor_EnumConstantDecl) {
        described.constants.push_back(
            {take(clang_getCursorSpelling(child)),
             described.type_class == SHIM_TYPE_SIGNED
                 ? clang_getEnumConstantDeclValue(child)
                 : static_cast<int64_t>(clang_getEnumConstantDeclUnsignedValue(child))});
      }
    }
  } else if (described.type_class == SHIM_TYPE_STRUCT) {
    for (const CXCursor& field : fields_of(canonical)) {
      const std::string name = take(clang_getCursorSpelling(field));
      if (!name.empty() && clang_Cursor_isBitField(field) == 0) {
        described.members.push_back({name, describe_stored(clang_getCursorType(field)),
                                     clang_Cursor_getOffsetOfField(field) / 8});
      }
    }
  }
  return described;
}

Type describe_passed(CXType type) {
  const CXType canonical = clang_getCanonicalType(type);
  Type described = describe_stored(type);
  described.declaration = declaration_of(type);
  described.is_va_list =
      take(clang_getCursorSpelling(clang_getTypeDeclaration(
          is_array(canonical) ? clang_getArrayElementType(canonical)
                              : clang_getPointeeType(canonical)))) == "__va_list_tag";
  if (is_array(canonical) || is_function(canonical)) {
    described.type_class = SHIM_TYPE_POINTER;
    described.byte_size = sizeof(void*);
  } else if (canonical.kind != CXType_Void && clang_Type_getSizeOf(canonical) < 0) {
    throw Error("it passes the incomplete type '{}' by value", described.name);
  } else if (holds_wide_vector(canonical)) {
    throw Error("it passes a vector of more than 16 bytes by value");
  }
  return described;
}

}  // namespace shim::generator
