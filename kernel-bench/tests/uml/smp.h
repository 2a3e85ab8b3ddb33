/* SPDX-License-Identifier: GPL-2.0 */
/* os.h has what this would declare. */
