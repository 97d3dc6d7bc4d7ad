; RUN: echo 'declare i0 @f()' | not opt 2>&1 | FileCheck %s --check-prefix=WIDTH
; RUN: echo 'declare <0 x i8> @f()' | not opt 2>&1 | FileCheck %s --check-prefix=LENGTH
; RUN: echo 'declare <70000 x i8> @f()' | not opt 2>&1 | FileCheck %s --check-prefix=LENGTH
; RUN: echo 'declare <2 x {}> @f()' | not opt 2>&1 | FileCheck %s --check-prefix=LANE
; RUN: echo 'declare void @f(void)' | not opt 2>&1 | FileCheck %s --check-prefix=VOID
; RUN: echo '%%loop = type { i8, %%loop }' | not opt 2>&1 | FileCheck %s --check-prefix=LOOP
; RUN: echo 'target datalayout = "e-i32:7"' | not opt 2>&1 | FileCheck %s --check-prefix=LAYOUT

; WIDTH:  :1:9: error: bitwidth for integer type out of range
; LENGTH: :1:10: error: a vector has from 1 to 65536 elements
; LANE:   :1:14: error: invalid vector element type
; VOID:   :1:17: error: void type only allowed for function results
; LOOP:   :1:1: error: type contains itself
; LAYOUT: :1:21: error: invalid specification 'i32:7' in datalayout string
