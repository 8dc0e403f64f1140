/* Which run of one store is which of the other. */
#include "tools/commands/diff/diff.h"

/* A run that no label of its own names is called by as little of its command as tells it from the
 * others of its store. */
typedef enum { BY_PROGRAM, BY_ARGUMENTS, BY_FOLDERS, BY_COMMAND, BY_GUEST } Naming;

typedef struct {
    const StoreRun *run;
    const char *label; /* NULL if it has none, or one that tells nothing */
    char **folders;    /* of its program's path */
    char *program;     /* the file's name */
    char *arguments;   /* each after a space */
} Member;

typedef struct {
    GArray *stores[SIDES];     /* of Member */
    GHashTable *common_labels; /* those that either store gives to several programs or inputs */
    GHashTable *namings;       /* by name at BY_PROGRAM, where that is not enough */
} Names;

static void clear_member(void *item)
{
    Member *member = item;
    g_strfreev(member->folders);
    g_free(member->program);
    g_free(member->arguments);
}

static Member member_of(const StoreRun *run)
{
    g_auto(GStrv) words = NULL;
    bool split = g_shell_parse_argv(run->command, NULL, &words, NULL);
    const char *path = split ? words[0] : run->command;
    g_autofree char *folder = g_path_get_dirname(path);
    GString *arguments = g_string_new(NULL);
    for (size_t i = 1; split && words[i]; i++)
        g_string_append_printf(arguments, " %s", words[i]);
    return (Member){run, run->label, g_strsplit(folder, "/", -1), g_path_get_basename(path),
                    g_string_free(arguments, false)};
}

static GArray *list_members(const GPtrArray *runs)
{
    GArray *members = g_array_new(false, false, sizeof(Member));
    g_array_set_clear_func(members, clear_member);
    for (unsigned i = 0; i < runs->len; i++) {
        Member member = member_of(runs->pdata[i]);
        g_array_append_val(members, member);
    }
    return members;
}

static Member *member_at(const GArray *members, unsigned index)
{
    return &g_array_index(members, Member, index);
}

typedef bool Likeness(const Member *a, const Member *b);

static bool have_same_label(const Member *a, const Member *b)
{
    return g_strcmp0(a->label, b->label) == 0;
}

static bool have_same_command(const Member *a, const Member *b)
{
    return g_str_equal(a->run->command, b->run->command) && g_str_equal(a->run->arch, b->run->arch);
}

/* From whatever folders. */
static bool do_same_work(const Member *a, const Member *b)
{
    return g_str_equal(a->program, b->program) && g_str_equal(a->arguments, b->arguments) &&
           g_str_equal(a->run->arch, b->run->arch);
}

static bool are_all_alike(const GArray *members, Likeness *alike)
{
    for (unsigned i = 1; i < members->len; i++)
        if (!alike(member_at(members, 0), member_at(members, i)))
            return false;
    return true;
}

/* --- Labels --- */

/* Adds the labels of runs that are not alike; if `among` is not NULL, only those that it has. */
static void find_labels(GHashTable *found, const GArray *members, Likeness *alike,
                        GHashTable *among)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < members->len; i++) {
        Member *member = member_at(members, i);
        if (!member->label || (among && !g_hash_table_contains(among, member->label)))
            continue;
        const Member *earlier = g_hash_table_lookup(latest, member->label);
        if (earlier && !alike(earlier, member))
            g_hash_table_add(found, (char *)member->label);
        g_hash_table_insert(latest, (char *)member->label, member);
    }
}

/* A baseline may have later builds of a program from other folders, so folders tell programs apart
 * only if they do so in both stores. */
static void find_common_labels(Names *names)
{
    g_autoptr(GHashTable) in_a = g_hash_table_new(g_str_hash, g_str_equal);
    find_labels(in_a, names->stores[SIDE_A], have_same_command, NULL);
    find_labels(names->common_labels, names->stores[SIDE_B], have_same_command, in_a);
    for (int side = 0; side < SIDES; side++)
        find_labels(names->common_labels, names->stores[side], do_same_work, NULL);
}

/* A test runner gives all its runs one label, such as the compiler's name, which is the store's
 * and not any run's. */
static void drop_labels_of_stores(const Names *names)
{
    const GArray *a = names->stores[SIDE_A];
    const GArray *b = names->stores[SIDE_B];
    bool several = g_hash_table_size(names->common_labels) ||
                   (!are_all_alike(a, have_same_command) && !are_all_alike(b, have_same_command));
    if (!several || !are_all_alike(a, have_same_label) || !are_all_alike(b, have_same_label))
        return;
    for (int side = 0; side < SIDES; side++)
        for (unsigned i = 0; i < names->stores[side]->len; i++)
            member_at(names->stores[side], i)->label = NULL;
}

static bool has_own_label(const Names *names, const Member *member)
{
    return member->label && !g_hash_table_contains(names->common_labels, member->label);
}

/* --- Commands --- */

/* Whether every program of the member's name and label is in such a folder, as in the build's. */
static bool is_common_folder(const GArray *members, const Member *member, const char *folder)
{
    for (unsigned i = 0; i < members->len; i++) {
        const Member *other = member_at(members, i);
        if (g_str_equal(other->program, member->program) && have_same_label(other, member) &&
            !g_strv_contains((const char *const *)other->folders, folder))
            return false;
    }
    return true;
}

static char *name_of(const GArray *members, const Member *member, Naming naming)
{
    GString *name = g_string_new(NULL);
    if (member->label)
        g_string_append_printf(name, "%s: ", member->label);
    for (char **folder = member->folders; naming == BY_FOLDERS && *folder; folder++)
        if (!is_common_folder(members, member, *folder))
            g_string_append_printf(name, "%s/", *folder);
    g_string_append(name, naming < BY_COMMAND ? member->program : member->run->command);
    if (naming == BY_ARGUMENTS || naming == BY_FOLDERS)
        g_string_append(name, member->arguments);
    if (naming == BY_GUEST)
        g_string_append_printf(name, " (%s)", member->run->arch);
    return g_string_free(name, false);
}

static Naming naming_of(const Names *names, const GArray *members, const Member *member)
{
    g_autofree char *program = name_of(members, member, BY_PROGRAM);
    return GPOINTER_TO_UINT(g_hash_table_lookup(names->namings, program));
}

/* Moves on from `naming` for each program of which it gives two commands one name. */
static void refine_namings(Names *names, const GArray *members, Naming naming)
{
    g_autoptr(GHashTable) latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < members->len; i++) {
        const Member *member = member_at(members, i);
        if (has_own_label(names, member) || naming_of(names, members, member) != naming)
            continue;
        char *name = name_of(members, member, naming);
        const Member *earlier = g_hash_table_lookup(latest, name);
        if (earlier && !have_same_command(earlier, member))
            g_hash_table_insert(names->namings, name_of(members, member, BY_PROGRAM),
                                GUINT_TO_POINTER(naming + 1));
        g_hash_table_insert(latest, name, (Member *)member);
    }
}

/* --- Pairs --- */

static void clear_pair(void *pair)
{
    g_free(((RunPair *)pair)->label);
}

static void add_runs(GArray *pairs, GHashTable *numbers, const Names *names, int side)
{
    const GArray *members = names->stores[side];
    for (unsigned i = 0; i < members->len; i++) {
        const Member *member = member_at(members, i);
        g_autofree char *label = has_own_label(names, member)
                                     ? g_strdup(member->label)
                                     : name_of(members, member, naming_of(names, members, member));
        unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, label));
        if (!number) {
            number = g_array_append_vals(pairs, &(RunPair){.label = label}, 1)->len;
            g_hash_table_insert(numbers, g_steal_pointer(&label), GUINT_TO_POINTER(number));
        }
        RunPair *pair = &g_array_index(pairs, RunPair, number - 1);
        pair->earlier += pair->runs[side] != 0;
        pair->runs[side] = member->run->run;
    }
}

static void pair_runs(GArray *pairs, const GPtrArray *runs_a, const GPtrArray *runs_b)
{
    g_autoptr(GArray) a = list_members(runs_a);
    g_autoptr(GArray) b = list_members(runs_b);
    g_autoptr(GHashTable) common_labels = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) namings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Names names = {{a, b}, common_labels, namings};
    find_common_labels(&names);
    drop_labels_of_stores(&names);
    for (Naming naming = BY_PROGRAM; naming < BY_GUEST; naming++) {
        refine_namings(&names, a, naming);
        refine_namings(&names, b, naming);
    }
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    add_runs(pairs, numbers, &names, SIDE_B);
    add_runs(pairs, numbers, &names, SIDE_A);
}

GArray *diff_pair_runs(const Operand operands[SIDES], GError **error)
{
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(RunPair));
    g_array_set_clear_func(pairs, clear_pair);
    if (operands[SIDE_A].call.which_run || operands[SIDE_B].call.which_run)
        return g_steal_pointer(&pairs);
    g_autoptr(GPtrArray) a = operand_runs(&operands[SIDE_A], error);
    g_autoptr(GPtrArray) b = a ? operand_runs(&operands[SIDE_B], error) : NULL;
    if (!b)
        return NULL;
    pair_runs(pairs, a, b);
    return g_steal_pointer(&pairs);
}

bool diff_has_several_programs(const Operand *operand)
{
    g_autoptr(GPtrArray) runs = operand_runs(operand, NULL);
    g_autoptr(GArray) members = runs ? list_members(runs) : NULL;
    return members && !are_all_alike(members, do_same_work);
}

bool diff_are_suites(const GArray *pairs)
{
    for (unsigned i = 0; pairs->len > 1 && i < pairs->len; i++) {
        const RunPair *pair = &g_array_index(pairs, RunPair, i);
        if (pair->runs[SIDE_A] && pair->runs[SIDE_B])
            return true;
    }
    return false;
}
