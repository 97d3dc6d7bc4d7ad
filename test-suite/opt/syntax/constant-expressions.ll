; Expressions that need nothing but their operands are folded as they are read.
; RUN: opt -S %s | FileCheck %s --match-full-lines

@array = global [4 x i32] zeroinitializer

; CHECK:      @element = global ptr getelementptr inbounds ([4 x i32], ptr @array, i64 0, i64 2)
; CHECK-NEXT: @start = global ptr @array
; CHECK-NEXT: @distance = global i64 sub (i64 ptrtoint (ptr @element to i64), i64 ptrtoint (ptr @array to i64))
; CHECK-NEXT: @sum = global i8 -128
; CHECK-NEXT: @nothing = global ptr null
; CHECK-NEXT: @target = global ptr blockaddress(@jump, %there)
@element = global ptr getelementptr inbounds ([4 x i32], ptr @array, i64 0, i64 2)
@start = global ptr getelementptr ([4 x i32], ptr @array, i64 0, i64 0)
@distance = global i64 sub (i64 ptrtoint (ptr @element to i64), i64 ptrtoint (ptr @array to i64))
@sum = global i8 add (i8 127, i8 1)
@nothing = global ptr inttoptr (i64 0 to ptr)
@target = global ptr blockaddress(@jump, %there)

; CHECK: indirectbr ptr %address, [label %there]
define void @jump(ptr %address) {
  indirectbr ptr %address, [label %there]
there:
  ret void
}
