#include "core/base/demangle.h"

#include "core/base/array.h"
#include "core/base/text.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    BRIEF_NAME = 60,
    DEEPEST_SHOWN = 8
};

typedef char *demangler(const char *symbol, char *buffer, size_t *length, int *status);

/* The command links this, and most C++ programs bring it. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak)) demangler __cxa_demangle;

/* Loading the system's C++ library instead could keep the program from loading a newer one. */
static demangler *load_our_module(void)
{
    Dl_info self;
    const char *slash = dladdr((void *)load_our_module, &self) ? strrchr(self.dli_fname, '/') : NULL;
    char *path =
        slash ? sp_text_format("%.*s/starprof/demangler.so", (int)(slash - self.dli_fname), self.dli_fname)
              : NULL;
    void *module = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    free(path);
    return module ? (demangler *)dlsym(module, "__cxa_demangle") : NULL;
}

/* Takes no lock of its own, which could cross the loader's. Two threads that load the module get the same. */
static demangler *find_demangler(void)
{
    static demangler *_Atomic found;
    static atomic_bool has_looked;
    if (!has_looked) {
        found = __cxa_demangle ? __cxa_demangle : load_our_module();
        has_looked = true;
    }
    return found;
}

void sp_demangle_prepare(void)
{
    find_demangler();
}

static void cut_suffixes(char *symbol)
{
    static const char *const suffixes[] = {"@",     ".constprop.", ".isra.",      ".part.",
                                           ".cold", ".lto_priv.",  ".localalias", ".llvm."};
    for (size_t i = 0; *symbol && i < SP_LENGTH(suffixes); i++) {
        char *suffix = strstr(symbol + 1, suffixes[i]);
        if (suffix)
            *suffix = '\0';
    }
}

/* What follows the last parenthesis, such as "const", goes too. A lambda's own parentheses stay. */
static void cut_parameters(char *name)
{
    char *at = strrchr(name, ')');
    if (!at || strpbrk(at, ":>}"))
        return;
    for (int depth = 0; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth) {
            *at = '\0';
            return;
        }
    }
}

/* Only a template's symbol tells its return type, which ends at the last space outside all brackets. */
static void cut_return_type(char *name)
{
    char *start = name;
    int depth = 0;
    if (!*name || name[strlen(name) - 1] != '>')
        return;
    for (char *at = name; *at && (depth || strncmp(at, "operator", strlen("operator")) != 0); at++) {
        depth += (strchr("<({[", *at) != NULL) - (strchr(">)}]", *at) != NULL);
        if (*at == ' ' && !depth && strncmp(at, " const::", strlen(" const::")) != 0)
            start = at + 1;
    }
    memmove(name, start, strlen(start) + 1);
}

/* NULL if the symbol is none of C++. */
static char *from_cxx(char *symbol)
{
    demangler *demangle = strncmp(symbol, "_Z", 2) == 0 ? find_demangler() : NULL;
    if (!demangle)
        return NULL;
    /* The body of a parallel loop is "._omp_fn.0" after its function's symbol. */
    char *suffix = strchrnul(symbol, '.'), dot = *suffix;
    *suffix = '\0';
    int status;
    char *name = demangle(symbol, NULL, NULL, &status);
    *suffix = dot;
    if (!name)
        return NULL;
    cut_parameters(name);
    cut_return_type(name);
    char *whole = sp_text_format("%s%s", name, suffix);
    free(name);
    return whole;
}

/* NULL if the symbol is none of a Fortran module. Fortran's own names are in lower case there. */
static char *from_fortran(const char *symbol)
{
    static const struct {
        const char *prefix, *middle, *suffix;
    } forms[] = {{"__", "_MOD_", ""} /* GNU */, {"_QM", "P", ""} /* LLVM */, {"", "_mp_", "_"} /* Intel */};
    for (size_t i = 0; i < SP_LENGTH(forms); i++) {
        if (strncmp(symbol, forms[i].prefix, strlen(forms[i].prefix)) != 0)
            continue;
        const char *module = symbol + strlen(forms[i].prefix), *middle = strstr(module, forms[i].middle);
        if (!middle || middle == module)
            continue;
        const char *procedure = middle + strlen(forms[i].middle);
        int length = (int)strlen(procedure) - (int)strlen(forms[i].suffix);
        if (length > 0 && strcmp(procedure + length, forms[i].suffix) == 0)
            return sp_text_format("%.*s::%.*s", (int)(middle - module), module, length, procedure);
    }
    return NULL;
}

char *sp_demangle(const char *symbol)
{
    char *bare = strdup(symbol);
    if (!bare)
        return NULL;
    cut_suffixes(bare);
    char *name = from_cxx(bare);
    name = name ? name : from_fortran(bare);
    if (!name)
        return bare;
    free(bare);
    return name;
}

/* How many bytes at `at` spell one of the operators that have an angle bracket. */
static size_t operator_at(const char *at)
{
    static const char *const operators[] = {"operator<", "operator>", "operator->"};
    for (size_t i = 0; i < SP_LENGTH(operators); i++)
        if (strncmp(at, operators[i], strlen(operators[i])) == 0)
            return strlen("operator") + strspn(at + strlen("operator"), "<>=-");
    return 0;
}

/* Writes "..." for each list of arguments at that depth, if that is shorter. Gives the deepest depth. */
static int elide(char *name, int elided)
{
    char *to = name, *opened = NULL;
    int depth = 0, deepest = 0;
    for (const char *at = name; *at;) {
        size_t length = operator_at(at);
        if (!length && *at == '<' && ++depth == elided)
            opened = to + 1;
        if (!length && *at == '>' && depth && depth-- == elided && to - opened > 3)
            to = mempcpy(opened, "...", 3);
        deepest = depth > deepest ? depth : deepest;
        for (length = length ? length : 1; length; length--)
            *to++ = *at++;
    }
    *to = '\0';
    return deepest;
}

void sp_abridge(char *name, size_t length)
{
    int depth = elide(name, 0);
    for (depth = depth < DEEPEST_SHOWN ? depth : DEEPEST_SHOWN; depth && strlen(name) > length; depth--)
        elide(name, depth);
}

struct sp_brief_name sp_brief_name(const char *name)
{
    struct sp_brief_name brief;
    snprintf(brief.text, sizeof brief.text, "%s", name);
    sp_abridge(brief.text, BRIEF_NAME);
    return brief;
}
