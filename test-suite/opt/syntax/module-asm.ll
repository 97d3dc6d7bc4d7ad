; RUN: opt -S %s | FileCheck %s

; A newline parts the lines, and a backslash before `0A` does not.
module asm "one\0Atwo\\0A"

; CHECK: module asm "one"
; CHECK-NEXT: module asm "two\\0A"
