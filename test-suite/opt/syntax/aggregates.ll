; Structs are printed in the order of their first use, and unused ones not at all.
; RUN: opt -S %s | FileCheck %s --implicit-check-not=unused

%unused = type { i8 }
%inner = type <{ i8, i32 }>
%outer = type { %inner, [2 x i16], {} }
%hidden = type opaque

; CHECK:      %outer = type { %inner, [2 x i16], {} }
; CHECK-NEXT: %inner = type <{ i8, i32 }>
; CHECK-NEXT: %hidden = type opaque

; CHECK:      @nested = global %outer { %inner <{ i8 1, i32 2 }>, [2 x i16] zeroinitializer, {} zeroinitializer }
; CHECK-NEXT: @text = constant [4 x i8] c"a\22\\\00"
@nested = global %outer { %inner <{ i8 1, i32 2 }>, [2 x i16] [i16 0, i16 0], {} {} }
@text = constant [4 x i8] [i8 97, i8 34, i8 92, i8 0]
@elsewhere = external global %hidden

; CHECK-LABEL: @fields(
; CHECK-NEXT:    [[FIELD:%.*]] = extractvalue %outer %whole, 1, 0
; CHECK-NEXT:    insertvalue { i16, i1 } undef, i16 [[FIELD]], 0
define { i16, i1 } @fields(%outer %whole) {
  %field = extractvalue %outer %whole, 1, 0
  %pair = insertvalue { i16, i1 } undef, i16 %field, 0
  ret { i16, i1 } %pair
}
