/* Information on the machine and the process. */
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "fortran.h"

SUBROUTINE(num_hwctrs, NUM_HWCTRS, int *count)
{
    *count = PAPI_num_hwctrs();
}

SUBROUTINE(num_cmp_hwctrs, NUM_CMP_HWCTRS, const int *component, int *count)
{
    *count = PAPI_num_cmp_hwctrs(*component);
}

/* These two routines have no status. */
static const PAPI_hw_info_t *machine_or_zeros(void)
{
    static const PAPI_hw_info_t unknown;
    const PAPI_hw_info_t *machine = PAPI_get_hardware_info();
    return machine ? machine : &unknown;
}

SUBROUTINE(get_clockrate, GET_CLOCKRATE, int *mhz)
{
    *mhz = machine_or_zeros()->cpu_max_mhz;
}

SUBROUTINE(get_hardware_info, GET_HARDWARE_INFO, int *cpus_per_node, int *nodes, int *cpus,
           int *vendor, char *vendor_name, int *model, char *model_name, float *revision,
           float *mhz, int vendor_length, int model_length)
{
    const PAPI_hw_info_t *info = machine_or_zeros();
    *cpus_per_node = info->ncpu;
    *nodes = info->nnodes;
    *cpus = info->totalcpus;
    *vendor = info->vendor;
    *model = info->model;
    *revision = info->revision;
    *mhz = (float)info->cpu_max_mhz;
    fortran_assign(vendor_name, vendor_length, info->vendor_string);
    fortran_assign(model_name, model_length, info->model_string);
}

SUBROUTINE(get_exe_info, GET_EXE_INFO, char *path, char *name, intptr_t *text_start,
           intptr_t *text_end, intptr_t *data_start, intptr_t *data_end, intptr_t *bss_start,
           intptr_t *bss_end, int *check, int path_length, int name_length)
{
    const PAPI_exe_info_t *info = PAPI_get_executable_info();
    *check = PAPI_OK;
    fortran_assign(path, path_length, info->fullname);
    fortran_assign(name, name_length, info->address_info.name);
    *text_start = (intptr_t)info->address_info.text_start;
    *text_end = (intptr_t)info->address_info.text_end;
    *data_start = (intptr_t)info->address_info.data_start;
    *data_end = (intptr_t)info->address_info.data_end;
    *bss_start = (intptr_t)info->address_info.bss_start;
    *bss_end = (intptr_t)info->address_info.bss_end;
}

SUBROUTINE(get_dmem_info, GET_DMEM_INFO, PAPI_dmem_info_t *sizes, int *check)
{
    *check = PAPI_get_dmem_info(sizes);
}

SUBROUTINE(get_preload, GET_PRELOAD, char *variable, int *check, int length)
{
    PAPI_option_t option;
    *check = PAPI_get_opt(PAPI_PRELOAD, &option);
    fortran_assign(variable, length, *check == PAPI_OK ? option.preload.lib_preload_env : "");
}

/* A Fortran handle is an integer: the number of the device type. */
static void *_Atomic device_types[PAPI_DEV_TYPE_ID__MAX_NUM];

static void *device_type(int handle)
{
    return (unsigned)handle < PAPI_DEV_TYPE_ID__MAX_NUM ? device_types[handle] : NULL;
}

SUBROUTINE(enum_dev_type, ENUM_DEV_TYPE, const int *kinds, int *handle, int *check)
{
    void *type;
    *check = PAPI_enum_dev_type(*kinds, &type);
    if (*check == PAPI_OK)
        *check = PAPI_get_dev_type_attr(type, PAPI_DEV_TYPE_ATTR__INT_PAPI_ID, handle);
    if (*check == PAPI_OK)
        device_types[*handle] = type;
}

SUBROUTINE(get_dev_type_attr, GET_DEV_TYPE_ATTR, const int *handle, const int *attribute,
           int *value, char *string, int *check, int length)
{
    const char *text = NULL;
    bool is_text = *attribute == PAPI_DEV_TYPE_ATTR__CHAR_NAME ||
                   *attribute == PAPI_DEV_TYPE_ATTR__CHAR_STATUS;
    *check =
        PAPI_get_dev_type_attr(device_type(*handle), *attribute, is_text ? (void *)&text : value);
    if (is_text)
        fortran_assign(string, length, text);
}

SUBROUTINE(get_dev_attr, GET_DEV_ATTR, const int *handle, const int *device, const int *attribute,
           int *value, char *string, int *check, int length)
{
    const char *text = NULL;
    bool is_text = *attribute == PAPI_DEV_ATTR__CPU_CHAR_NAME;
    *check = PAPI_get_dev_attr(device_type(*handle), *device, *attribute,
                               is_text ? (void *)&text : value);
    if (is_text)
        fortran_assign(string, length, text);
}
