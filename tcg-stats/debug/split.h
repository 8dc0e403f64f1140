/* Split DWARF. The module keeps a skeleton of each unit, with its lines and a table of addresses.
 * The entries are in a .dwo file for each unit, or in one .dwp package for the module.
 *
 * libdw would open .dwo files by itself, with no bound on their size, and that of Debian 12 reads
 * no package. So each unit's sections are given to it as a file of their own, in which addresses
 * count from the unit's base: see die_base. All that is read belongs to the DwarfFile. */
#ifndef DEBUG_SPLIT_H
#define DEBUG_SPLIT_H

#include "debug/dwarf_file.h"

/* If `unit` is the top entry of a skeleton, makes it that of the split unit. False, with a warning,
 * if that cannot be found. */
bool split_follow(DwarfFile *file, Dwarf_Die *unit);

#endif
