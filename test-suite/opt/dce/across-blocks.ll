; RUN: opt -S -passes=dce %s | FileCheck %s

; CHECK-LABEL: @diamond(
; CHECK:       then:
; CHECK-NEXT:    br label %join
; CHECK:       join:
; CHECK-NEXT:    ret void
define void @diamond(i1 %c, i8 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %doubled = shl i8 %x, 1
  br label %join
join:
  %merged = phi i8 [ %doubled, %then ], [ %x, %entry ]
  ret void
}

; Instructions that only keep each other alive are beyond this pass.
; CHECK-LABEL: @cycle(
; CHECK:         [[I:%.*]] = phi i8 [ 0, %entry ], [ [[NEXT:%.*]], %loop ]
; CHECK-NEXT:    [[NEXT]] = add i8 [[I]], 1
define void @cycle() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  br label %loop
}
