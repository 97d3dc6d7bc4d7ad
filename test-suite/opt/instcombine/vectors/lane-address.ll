; Lanes are packed even where their type is over-aligned, so an array's stride does not apply.
; RUN: opt -S -passes=instcombine -data-layout=f16:32 %s | FileCheck %s --check-prefix=PADDED
; RUN: opt -S -passes=instcombine %s | FileCheck %s --check-prefix=NATURAL

@bytes = external global [8 x i8]

; PADDED:  getelementptr {{.*}}<2 x half>, ptr @bytes, i64 0, i64 1
; NATURAL: ret ptr getelementptr inbounds (i8, ptr @bytes, i64 2)
define ptr @second_lane() {
  %lane = getelementptr <2 x half>, ptr @bytes, i64 0, i64 1
  ret ptr %lane
}
