; RUN: split-file %s %t
; RUN: not opt %t/missing.ll 2>&1 | FileCheck %s --check-prefix=MISSING
; RUN: not opt %t/stranger.ll 2>&1 | FileCheck %s --check-prefix=STRANGER
; RUN: not opt %t/conflict.ll 2>&1 | FileCheck %s --check-prefix=CONFLICT
; RUN: not opt %t/late.ll 2>&1 | FileCheck %s --check-prefix=LATE

; MISSING:  :4:3: error: PHINode should have one entry for each predecessor
; STRANGER: :4:3: error: PHI node entries do not match predecessors!
; CONFLICT: :4:3: error: PHI node has multiple entries for the same basic block with different
; LATE:     :5:3: error: PHI nodes not grouped at top of basic block!

;--- missing.ll
define void @f() {
  br label %loop
loop:
  %x = phi i8 [ 0, %0 ]
  br label %loop
}
;--- stranger.ll
define void @f() {
  br label %next
next:
  %x = phi i8 [ 0, %next ]
  ret void
}
;--- conflict.ll
define void @f(i1 %c) {
  br i1 %c, label %next, label %next
next:
  %x = phi i8 [ 0, %0 ], [ 1, %0 ]
  ret void
}
;--- late.ll
define void @f() {
  br label %next
next:
  %y = add i8 1, 1
  %x = phi i8 [ 0, %0 ]
  ret void
}
