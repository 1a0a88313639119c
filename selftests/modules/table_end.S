/* SPDX-License-Identifier: GPL-2.0 */

	.section .kgo_test_cases, "a"
	.globl kgo_test_cases_end
kgo_test_cases_end:
