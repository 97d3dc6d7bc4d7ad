; A name is quoted only if it has to be.
; RUN: opt -S %s | FileCheck %s
; RUN: opt -S %s | opt -S | FileCheck %s

; CHECK:      define i8 @"two words"(i8 %plain, i8 %"1st") {
; CHECK-NEXT: "the entry":
; CHECK-NEXT:   %"caf\C3\A9" = add i8 %plain, %"1st"
; CHECK-NEXT:   %a.b-c_d = add i8 %"caf\C3\A9", 1
define i8 @"two words"(i8 %"plain", i8 %"1st") {
"the entry":
  %"café" = add i8 %"pl\61in", %"\31st"
  %"a.b-c_d" = add i8 %"caf\c3\a9", 1
  ret i8 %a.b-c_d
}
