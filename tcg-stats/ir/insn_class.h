/* The classes into which reports sort the instructions of any guest. */
#ifndef IR_INSN_CLASS_H
#define IR_INSN_CLASS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define INSN_CLASSES(X)                                                                            \
    X(INTEGER, "integer") X(MULTIPLY, "multiply") X(DIVIDE, "divide")                              \
    X(LOAD, "load") X(STORE, "store") X(ATOMIC, "atomic")                                          \
    X(BRANCH, "branch") X(JUMP, "jump") X(CALL, "call") X(RETURN, "return")                        \
    X(FLOAT, "float") X(VECTOR, "vector") X(VECTOR_LOAD, "vector-load")                            \
    X(VECTOR_STORE, "vector-store") X(VECTOR_CONFIG, "vector-config") X(SYSTEM, "system")

#define X(name, text) INSN_##name,
typedef enum { INSN_CLASSES(X) INSN_CLASS_COUNT } InsnClass;
#undef X
/* clang-format on */

/* Its strings are static. */
typedef struct {
    const char *opcode, *extension;
    InsnClass class;
} InsnDescription;

/* Of one whole instruction. */
typedef InsnDescription InsnDescriber(const uint8_t *bytes, size_t size);

/* How a vector load or store chooses its elements. */
enum { INSN_MASKED = 1 << 0, INSN_STRIDED = 1 << 1, INSN_INDEXED = 1 << 2 };

static inline bool insn_class_is_vector(InsnClass class)
{
    return class >= INSN_VECTOR && class <= INSN_VECTOR_CONFIG;
}

static inline const char *insn_class_name(InsnClass class)
{
#define X(name, text) text,
    static const char *const names[] = {INSN_CLASSES(X)};
#undef X
    return names[class];
}

#endif
