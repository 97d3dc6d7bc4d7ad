; One pass makes work for the next, so each pipeline leaves a different amount.
; RUN: opt -S -passes=instsimplify %s | FileCheck %s --check-prefix=ALONE
; RUN: opt -S -passes=mem2reg,instsimplify %s | FileCheck %s --check-prefix=AFTER-SSA
; RUN: opt -S -mem2reg -instsimplify %s | FileCheck %s --check-prefix=AFTER-SSA
; RUN: opt -disable-output -passes=mem2reg,instsimplify -print-rules %s 2>&1 | FileCheck %s --check-prefix=RULES

; ALONE:          [[COPY:%.*]] = load i8, ptr %slot
; ALONE-NEXT:     [[DIFFERENCE:%.*]] = sub i8 [[COPY]], %x
; ALONE-NEXT:     ret i8 [[DIFFERENCE]]
; AFTER-SSA:      define i8 @through_memory(
; AFTER-SSA-NEXT:   ret i8 0
; RULES:          instsimplify: {{[-a-z0-9]+}} in @through_memory: %difference = sub i8 %x, %x
define i8 @through_memory(i8 %x) {
  %slot = alloca i8
  store i8 %x, ptr %slot
  %copy = load i8, ptr %slot
  %difference = sub i8 %copy, %x
  ret i8 %difference
}
